# shellcheck shell=bash disable=SC2016,SC2154
# ApplicationSets and ResourceSets against a real API server. No controller runs here, so the tests write their status.

test_an_application_set_lists_the_clusters_secrets_and_finds_removed_applications() {
  local input=(-f set.yaml --argocd-namespace fleet)
  define_kind argoproj.io Application applications
  define_kind argoproj.io ApplicationSet applicationsets
  open_namespace fleet applications,applicationsets,configmaps,secrets
  argocd_secret cluster name=east server=https://east.example config=a-bearer-token | kubectl -n fleet apply -f -
  cat >set.yaml <<'END'
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: shops, namespace: fleet}
spec:
  goTemplate: true
  generators: [clusters: {}]
  template:
    metadata: {name: 'shop-{{ .name }}', annotations: {seen: '{{ .metadata.annotations }}'}}
    spec: {destination: {server: '{{ .server }}'}}
END
  kubectl apply -f set.yaml
  as_reader applicationset/shops -n fleet --argocd-namespace fleet -o json >applications.json
  expect "$(jq -r '.items[].metadata.name' applications.json | xargs)" 'shop-east shop-in-cluster'
  lacks last-applied applications.json
  kubectl apply -f applications.json
  kubectl -n fleet patch applicationset shops --type merge \
    -p '{"status": {"resources": [{"name": "shop-east"}, {"name": "shop-in-cluster"}]}}'
  changes 0 '' "${input[@]}"
  kubectl -n fleet delete secret cluster
  changes 1 'removed Application shop-east' "${input[@]}"
  expect "$(owners)" 'ApplicationSet fleet/shops'
}

test_a_resource_set_takes_the_clusters_inputs_and_finds_removed_objects() {
  define_kind fluxcd.controlplane.io ResourceSet resourcesets Namespaced v1
  define_kind fluxcd.controlplane.io ResourceSetInputProvider resourcesetinputproviders Namespaced v1
  open_namespace previews resourcesets,resourcesetinputproviders,configmaps
  cat >set.yaml <<'END'
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSetInputProvider
metadata: {name: open, namespace: previews}
spec: {type: GitHubPullRequest}
---
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: shops, namespace: previews}
spec:
  inputsFrom: [name: open]
  resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: 'pr-<< inputs.id >>', namespace: previews}}]
END
  kubectl apply -f set.yaml
  export_inputs() {
    kubectl -n previews patch resourcesetinputprovider open --type merge -p "{\"status\": {\"exportedInputs\": $1}}"
  }
  export_inputs '[{"id": "1"}, {"id": "2"}]'
  as_reader -f set.yaml | kubectl apply -f -
  kubectl -n previews patch resourceset shops --type merge -p '{"status": {"inventory": {"entries": [
    {"id": "previews_pr-1__ConfigMap", "v": "v1"}, {"id": "previews_pr-2__ConfigMap", "v": "v1"}]}}}'
  changes 0 '' -f set.yaml
  export_inputs '[{"id": "2"}]'
  changes 1 'removed ConfigMap pr-1' -f set.yaml
  expect "$(owners)" 'ResourceSet previews/shops'
}
