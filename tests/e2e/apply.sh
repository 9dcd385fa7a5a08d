# shellcheck shell=bash disable=SC2016,SC2154
# `render | kubectl apply -f -` with no further flag, under a context whose namespace no input names.

# enter_namespace NAME: makes it, and a context that has it.
enter_namespace() {
  kubectl create namespace "$1"
  cp "$work/admin.conf" own.conf
  export KUBECONFIG=$PWD/own.conf
  kubectl config set-context --current --namespace "$1"
}

# placed LABEL: NAMESPACE/NAME of each ConfigMap and Job whose label `test` has that value.
placed() {
  kubectl get configmaps,jobs -A -l "test=$1" -o json | jq -r '.items[].metadata | .namespace + "/" + .name' | LC_ALL=C sort | xargs
}

# hook LABEL NAME EVENTS
hook() {
  echo ---
  echo "{apiVersion: batch/v1, kind: Job, metadata: {name: $2, labels: {test: $1}, annotations: {helm.sh/hook: '$3'}},
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: none}]}}}}"
}

# write_hooked_chart LABEL: the folder `shop`. Its Namespace, LABEL-own, comes after the object that needs it.
write_hooked_chart() {
  mkdir -p shop/templates
  echo '{apiVersion: v2, name: shop, version: 1.0.0}' >shop/Chart.yaml
  cat >shop/templates/objects.yaml <<END
{apiVersion: v1, kind: ConfigMap, metadata: {name: unplaced, labels: {test: $1}}, data: {release: '{{ .Release.Namespace }}'}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: placed, namespace: $1-own, labels: {test: $1}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: $1-own, annotations: {helm.sh/hook: pre-install}}}
END
  {
    hook "$1" migrate pre-install,pre-delete
    hook "$1" uninstall pre-delete
    hook "$1" sweep post-delete
    hook "$1" revert pre-rollback
    hook "$1" probe test
  } >shop/templates/hooks.yaml
}

test_an_app_is_applied_where_kapp_puts_it() {
  enter_namespace piped-app-context
  kubectl create namespace piped-app
  cat >objects.yml <<'END'
{apiVersion: v1, kind: ConfigMap, metadata: {name: unplaced, labels: {test: piped-app}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: placed, namespace: piped-app-own, labels: {test: piped-app}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: awaited, labels: {test: piped-app}, annotations: {kapp.k14s.io/exists: ""}}}
---
{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, rebaseRules: []}
---
{apiVersion: v1, kind: Namespace, metadata: {name: piped-app-own}}
END
  commit piped-app objects.yml "$(cat objects.yml)"
  app "git: {url: '$plain_web/git/piped-app', ref: main}" | sed 's/name: shop/&, namespace: piped-app/' >app.yaml
  apptemplate render -f app.yaml | kubectl apply -f -
  expect "$(placed piped-app)" 'piped-app-own/placed piped-app/unplaced'

  kubectl create namespace piped-app-into
  sed 's/spec: {/&deploy: [kapp: {intoNs: piped-app-into}], /' app.yaml | apptemplate render -f - | kubectl apply -f -
  expect "$(placed piped-app)" 'piped-app-into/placed piped-app-into/unplaced piped-app-own/placed piped-app/unplaced'
}

test_a_release_is_applied_without_its_delete_hooks() {
  enter_namespace piped-release-context
  kubectl create namespace piped-release
  write_hooked_chart piped-release
  helm package shop -d "$work/www/piped-release"
  helm repo index "$work/www/piped-release"
  {
    flux_source HelmRepository "url: '$plain_web/piped-release'"
    release web "$(chart_of HelmRepository), targetNamespace: piped-release"
  } | sed 's/metadata: {/&namespace: flux-system, /' >flux.yaml
  apptemplate render -f flux.yaml 2>message | kubectl apply -f -
  expect "$(placed piped-release)" 'piped-release-own/placed piped-release/migrate piped-release/unplaced'
  expect "$(kubectl -n piped-release get configmap unplaced -o 'jsonpath={.data.release}')" piped-release
  holds 'Job uninstall (pre-delete)' message
  apptemplate render -f flux.yaml --as-deployed=false >output
  holds 'name: uninstall' output
}

test_a_chart_is_applied_in_the_contexts_namespace_without_its_delete_hooks() {
  enter_namespace piped-chart
  write_hooked_chart piped-chart
  apptemplate render web --chart shop 2>message | kubectl apply -f -
  expect "$(placed piped-chart)" 'piped-chart-own/placed piped-chart/migrate piped-chart/unplaced'
  expect "$(kubectl get configmap unplaced -o 'jsonpath={.data.release}')" piped-chart
  holds 'Job uninstall (pre-delete)' message

  kubectl delete configmaps,jobs -A -l test=piped-chart
  kubectl create namespace piped-chart-given
  apptemplate render web --chart shop -n piped-chart-given | kubectl apply -f -
  expect "$(placed piped-chart)" 'piped-chart-given/migrate piped-chart-given/unplaced piped-chart-own/placed'
}

test_a_crd_and_its_first_object_take_two_applies() {
  enter_namespace two-steps-context
  mkdir source
  cat >source/objects.yml <<'END'
{apiVersion: steps.example/v1, kind: Ladder, metadata: {name: first}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: beside, labels: {test: two-steps}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ladders.steps.example}
spec:
  group: steps.example
  names: {kind: Ladder, plural: ladders}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: v1, kind: Namespace, metadata: {name: two-steps}}
END
  app '' | sed 's/name: shop/&, namespace: two-steps/' >app.yaml
  render -f app.yaml --source source >output
  if kubectl apply --dry-run=server -f output 2>message; then return 1; fi
  holds 'no matches for kind "Ladder"' message

  render -f app.yaml --source source --only namespace,crd | kubectl apply -f - -o name >applied
  expect "$(sort applied | xargs)" 'customresourcedefinition.apiextensions.k8s.io/ladders.steps.example namespace/two-steps'
  await kubectl get ladders
  render -f app.yaml --source source | kubectl apply -f -
  expect "$(kubectl get ladders -A -o 'jsonpath={.items[*].metadata.namespace}')" two-steps
  expect "$(placed two-steps)" two-steps/beside
}
