# shellcheck shell=bash disable=SC2016,SC2154
# Argo CD's Applications, with real servers. No controller runs here, so the tests write its status.

# application NAMESPACE SOURCE [MORE OF THE SPEC]: `shop`, which deploys to its own namespace.
application() {
  echo ---
  echo "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: $1},
    spec: {project: default, destination: {name: in-cluster, namespace: $1}, source: {$2}, ${3:-}}}"
}

# argocd_secret TYPE KEY=VALUE...
argocd_secret() {
  echo ---
  secret "$1" "${@:2}" | kubectl label --local -f - "argocd.argoproj.io/secret-type=$1" -o yaml
}

test_a_stored_application_renders_with_the_clusters_settings_and_login() {
  define_kind argoproj.io Application applications
  open_namespace gitops applications,configmaps,secrets
  commit argo-private app/a.yaml '{apiVersion: v1, kind: ConfigMap, metadata: {name: fetched}}'
  application gitops "repoURL: '$web/private/git/argo-private', path: app" | kubectl apply -f -
  kubectl -n gitops create configmap argocd-cm --from-literal application.resourceTrackingMethod=label
  refused 'cannot fetch' as_reader application/shop -n gitops

  argocd_secret repo-creds "url=$web/private" username=user "password=$password" | kubectl -n gitops apply -f -
  for name in application/shop app/shop; do
    expect "$(as_reader "$name" -n gitops -o json | jq -cS '.items[].metadata')" \
      '{"labels":{"app.kubernetes.io/instance":"shop"},"name":"fetched","namespace":"gitops"}'
  done
}

test_an_applications_diff_ignores_fields_and_finds_removed_objects() {
  local input=(-f app.yaml --source source --argocd-namespace synced) source="repoURL: '$web/git/synced', path: ."
  define_kind argoproj.io Application applications
  open_namespace synced applications,deployments,configmaps
  write_workload source
  sed -i 's/^spec:/spec:\n  replicas: 2/' source/web.yaml
  application synced "$source" >app.yaml
  kubectl apply -f app.yaml
  render "${input[@]}" | kubectl apply -f - --server-side --field-manager argocd-controller
  kubectl -n synced patch application shop --type merge -p '{"status": {"resources": [
    {"group": "apps", "version": "v1", "kind": "Deployment", "namespace": "synced", "name": "web"},
    {"version": "v1", "kind": "ConfigMap", "namespace": "synced", "name": "extra"}]}}'
  changes 0 '' "${input[@]}"

  kubectl -n synced patch deployment web --field-manager scaler -p '{"spec": {"replicas": 5}}'
  changes 1 'changed Deployment web spec.replicas' "${input[@]}"
  for rule in 'jsonPointers: [/spec/replicas]' 'jqPathExpressions: [.spec.replicas]' 'managedFieldsManagers: [scaler]'; do
    application synced "$source" "ignoreDifferences: [{group: apps, kind: Deployment, $rule}]" >app.yaml
    changes 0 '' "${input[@]}"
  done
  rm source/extra.yaml
  changes 1 'removed ConfigMap extra' "${input[@]}"
  expect "$(owners)" 'Application synced/shop'

  application synced "$source" "ignoreDifferences: [{group: '*', kind: '*', jqPathExpressions: ['.spec | .[]? | numbers']}]" >app.yaml
  changes 1 'changed Deployment web spec.replicas, removed ConfigMap extra' "${input[@]}"
  holds 'jq expression is not understood' report
}

test_an_application_takes_charts_and_artifacts_and_is_locked() {
  mkdir -p chart/templates artifact/app "$work/www/argo"
  echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: "v{{ .Chart.Version }}"}}' >chart/templates/a.yaml
  for version in 1.0.0 1.2.0 2.0.0; do
    echo "{apiVersion: v2, name: shop, version: $version}" >chart/Chart.yaml
    helm package chart -d "$work/www/argo"
    helm push "$work/www/argo/shop-$version.tgz" "oci://$open_registry/argo" --plain-http
  done
  helm repo index "$work/www/argo"
  echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: packed}}' >artifact/app/a.yaml
  tar czf artifact.tgz -C artifact .
  oras push --plain-http "$open_registry/argo/files:latest" artifact.tgz:application/vnd.oci.image.layer.v1.tar+gzip

  name_from() {
    application argocd "$1" >app.yaml
    render -f app.yaml -o json "${@:2}" | jq -r '.items[].metadata.name'
  }
  expect "$(name_from "repoURL: '$web/argo', chart: shop, targetRevision: 1.x")" v1.2.0
  expect "$(name_from "repoURL: '$open_registry/argo', chart: shop, targetRevision: 1.0.0")" v1.0.0
  expect "$(name_from "repoURL: 'oci://$open_registry/argo/files', path: app, targetRevision: latest")" packed
  local range="repoURL: 'oci://$open_registry/argo/shop', path: ., targetRevision: '>=1.1'"
  expect "$(name_from "$range")" v2.0.0
  apptemplate lock -f app.yaml
  expect "$(name_from "$range" --locked --offline)" v2.0.0
}
