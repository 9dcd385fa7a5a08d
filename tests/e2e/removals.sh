# shellcheck shell=bash disable=SC2016,SC2154
# `diff` finds what is in the cluster and is no longer rendered.
# Helm installs its own releases. No controller runs here, so the tests write the records of Flux and kapp.

# changes STATUS CHANGES FLAG...: `diff` ends so for the reader, and finds just these. The report is left in `report`.
changes() {
  local status=0
  KUBECONFIG=$work/reader.conf apptemplate diff -o json "${@:3}" >report 2>message || status=$?
  expect "$status: $(jq -r '[.objects[] | [.change, .kind, .name, .fields[]?.path] | join(" ")] | join(", ")' report)" "$1: $2" ||
    { cat report message && return 1; }
}

# The owners of the changes in `report`.
owners() {
  jq -r '.objects[].owner | "\(.kind) \(.namespace)/\(.name)"' report | sort -u | xargs
}

# write_workload FOLDER: a Deployment on the host's network, and the ConfigMap `extra`.
write_workload() {
  mkdir -p "$1"
  cat >"$1/web.yaml" <<'END'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: true
      containers: [{name: web, image: none}]
END
  echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}, data: {size: large}}' >"$1/extra.yaml"
}

dropped_field='changed Deployment web spec.template.spec.hostNetwork'

# check_dropped_field NAMESPACE APPLY'S_FLAG...
check_dropped_field() {
  local input=(-f app.yaml --source source -n "$1")
  open_namespace "$1" deployments,configmaps
  write_workload source
  app '' >app.yaml
  render "${input[@]}" | kubectl apply -f - "${@:2}"
  # Neither the server's defaults nor another writer's fields were applied.
  kubectl -n "$1" patch deployment web -p '{"spec": {"template": {"spec": {"hostPID": true}}}}'
  changes 0 '' "${input[@]}"

  sed -i /hostNetwork/d source/web.yaml
  changes 1 "$dropped_field" "${input[@]}"
  expect "$(jq -c '.objects[].fields[] | [.before, .after]' report)" '[true,null]'
  render "${input[@]}" | kubectl apply -f - "${@:2}"
  changes 0 '' "${input[@]}"
}

test_the_last_applied_annotation_shows_a_dropped_field() {
  check_dropped_field annotated
}

test_a_controllers_managed_fields_show_a_dropped_field() {
  check_dropped_field managed --server-side --field-manager kustomize-controller
  kubectl -n managed get deployment web -o yaml >live.yaml
  lacks last-applied-configuration live.yaml
}

test_a_definition_tells_a_default_from_a_field_dropped_in_an_atomic_list() {
  local input=(-f app.yaml --source source -n default --kubeconfig "$work/admin.conf")
  kubectl apply -f - <<'END'
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.atomic.example}
spec:
  group: atomic.example
  names: {kind: Route, plural: routes}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          rules:
            type: array
            items:
              type: object
              properties: {to: {type: string}, host: {type: string}, weight: {type: integer, default: 1}}
END
  await kubectl get routes.atomic.example
  mkdir source
  echo '{apiVersion: atomic.example/v1, kind: Route, metadata: {name: web}, rules: [{to: web, host: a.example}]}' >source/route.yaml
  app '' >app.yaml
  render "${input[@]}" | kubectl apply -f - --server-side --field-manager kustomize-controller
  changes 0 '' "${input[@]}"
  sed -i 's/, host: a.example//' source/route.yaml
  changes 1 'changed Route web rules[0].host' "${input[@]}"
}

test_fluxs_inventory_shows_a_removed_object() {
  local input=(-f flux.yaml --source source -n inventoried)
  define_kind kustomize.toolkit.fluxcd.io Kustomization kustomizations Namespaced v1
  open_namespace inventoried kustomizations,deployments,configmaps
  write_workload source
  echo $'---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: shop},
    spec: {prune: true, targetNamespace: inventoried, sourceRef: {kind: GitRepository, name: store}}}' >flux.yaml
  kubectl -n inventoried apply -f flux.yaml
  flux_source GitRepository "url: '$web/git/inventoried'" >>flux.yaml
  render "${input[@]}" | kubectl apply -f - --server-side --field-manager kustomize-controller
  kubectl -n inventoried create configmap unlisted
  changes 0 '' "${input[@]}"
  holds 'removed objects could not be looked for' report

  kubectl -n inventoried patch kustomization shop --type merge -p '{"status": {"inventory": {"entries": [
    {"id": "inventoried_web_apps_Deployment", "v": "v1"}, {"id": "inventoried_extra__ConfigMap", "v": "v1"}]}}}'
  changes 0 '' "${input[@]}"
  lacks 'could not be looked for' report
  rm source/extra.yaml
  changes 1 'removed ConfigMap extra' "${input[@]}"
  expect "$(owners)" 'Kustomization inventoried/shop'

  sed 's/prune: true/prune: false/' flux.yaml >unpruned.yaml
  changes 0 '' -f unpruned.yaml "${input[@]:2}"
  holds 'leaves them in the cluster' report
  kubectl -n inventoried delete configmap extra
  changes 0 '' "${input[@]}"
}

test_helms_release_shows_a_removed_object() {
  local chart=(web --chart shop -n upgraded) flux=(-f flux.yaml --source . -n upgraded)
  open_namespace upgraded deployments,configmaps,secrets
  write_workload shop/templates
  echo '{apiVersion: v2, name: shop, version: 1.0.0}' >shop/Chart.yaml
  { flux_source GitRepository "url: '$web/git/upgraded'" && release web "$(chart_of GitRepository)"; } >flux.yaml
  # Without a server-side apply, only the release says which fields were applied.
  helm install web shop -n upgraded --server-side=false
  kubectl -n upgraded create configmap unlisted
  changes 0 '' "${chart[@]}"
  # helm-controller labels what it installs.
  kubectl -n upgraded label deployment/web configmap/extra helm.toolkit.fluxcd.io/name=web helm.toolkit.fluxcd.io/namespace=upgraded
  changes 0 '' "${flux[@]}"

  rm shop/templates/extra.yaml
  changes 1 'removed ConfigMap extra' "${chart[@]}"
  changes 1 'removed ConfigMap extra' "${flux[@]}"
  expect "$(owners)" 'HelmRelease upgraded/web'
  helm upgrade web shop -n upgraded
  changes 0 '' "${chart[@]}"
  sed -i /hostNetwork/d shop/templates/web.yaml
  changes 1 "$dropped_field" "${chart[@]}"
}

test_kapps_label_shows_a_removed_object() {
  local input=(-f app.yaml --source source -n labelled)
  open_namespace labelled deployments,configmaps
  write_workload source
  app '' >app.yaml
  render "${input[@]}" | kubectl create -f -
  kubectl -n labelled label deployment/web configmap/extra kapp.k14s.io/app=1700000001
  kubectl -n labelled create configmap of-another-app
  kubectl -n labelled label configmap/of-another-app kapp.k14s.io/app=1700000002
  kubectl -n labelled create configmap shop.app --from-literal 'spec={"labelKey": "kapp.k14s.io/app", "labelValue": "1700000001",
    "usedGKs": [{"Group": "", "Kind": "ConfigMap"}, {"Group": "apps", "Kind": "Deployment"}], "lastChange": {"namespaces": ["labelled"]}}'
  changes 0 '' "${input[@]}"
  rm source/extra.yaml
  changes 1 'removed ConfigMap extra' "${input[@]}"
  expect "$(owners)" 'App labelled/shop'

  # Without kapp's record the label comes from the Deployment, and every kind is searched, which the reader may not do.
  kubectl -n labelled delete configmap shop.app
  changes 0 '' "${input[@]}"
  holds 'removed objects could not be looked for' report
  changes 1 'removed ConfigMap extra' "${input[@]}" --kubeconfig "$work/admin.conf"
}
