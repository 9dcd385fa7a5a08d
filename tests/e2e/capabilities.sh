# shellcheck shell=bash disable=SC2016,SC2154
# A HelmRelease's capabilities, against the discovery of a real API server.

# write_listing_release NAMESPACE: `release.yaml`, whose chart `lister` prints its Kubernetes version and its APIs.
write_listing_release() {
  mkdir -p lister/templates
  echo '{apiVersion: v2, name: lister, version: 1.0.0}' >lister/Chart.yaml
  cat >lister/templates/a.yaml <<'END'
apiVersion: v1
kind: ConfigMap
metadata: {name: apis}
data:
  version: {{ .Capabilities.KubeVersion.Version }}
  apis: {{ join " " .Capabilities.APIVersions }}
  spindle: '{{ .Capabilities.APIVersions.Has "lathe.example/v1/Spindle" }}'
END
  echo "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: lister, namespace: $1},
    spec: {chart: {spec: {chart: lister, sourceRef: {kind: GitRepository, name: repo}}}}}" >release.yaml
}

# What the server serves by itself. Other tests have added CRDs, and their APIServices have another label.
built_in_apis() {
  local api_version
  for api_version in $(kubectl get apiservices -l kube-aggregator.kubernetes.io/automanaged=onstart -o json |
    jq -r '.items[].spec | (.group // "") + "/" + .version') apiregistration.k8s.io/v1; do
    kubectl get --raw "$([[ $api_version == /v1 ]] && echo /api/v1 || echo "/apis/$api_version")" |
      jq -r --arg version "${api_version#/}" '$version, $version + "/" + .resources[].kind'
  done | LC_ALL=C sort -u
}

test_a_release_has_the_built_in_apis_of_a_real_server() {
  local version
  version=$(kubectl version -o json | jq -r .serverVersion.gitVersion)
  write_listing_release default
  apptemplate render -f release.yaml --source . --offline --kube-version "$version" -o json |
    jq -r '.items[0].data.apis | split(" ")[]' | LC_ALL=C sort >rendered
  built_in_apis >served
  holds policy/v1/PodDisruptionBudget served
  diff served rendered
}

test_a_diff_against_the_cluster_takes_its_discovery() {
  local status=0
  kubectl create namespace discovery
  kubectl apply -f - <<'END'
{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "spindles.lathe.example"},
 "spec": {"group": "lathe.example", "scope": "Namespaced", "names": {"kind": "Spindle", "plural": "spindles"},
  "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}
END
  await kubectl get spindles
  write_listing_release discovery
  apptemplate diff -f release.yaml --source . >changes || status=$?
  expect "$status" 1
  holds 'spindle: "true"' changes
  holds "version: $(kubectl version -o json | jq -r .serverVersion.gitVersion)" changes
  holds lathe.example/v1/Spindle changes
}
