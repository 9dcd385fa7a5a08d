# shellcheck shell=bash disable=SC2016,SC2154
# Reading from the API server, as a user who may only read.

as_reader() {
  KUBECONFIG=$work/reader.conf render "$@"
}

# define_kind GROUP KIND PLURAL [SCOPE [VERSION]]
define_kind() {
  kubectl apply -f - <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $3.$1}
spec:
  group: $1
  names: {kind: $2, plural: $3}
  scope: ${4:-Namespaced}
  versions:
  - {name: ${5:-v1alpha1}, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
END
  await kubectl get "$3.$1"
}

# The reader may then read these kinds in a new namespace.
open_namespace() {
  kubectl create namespace "$1"
  kubectl -n "$1" create role reader --verb get,list --resource "$2"
  kubectl -n "$1" create rolebinding reader --role reader --user reader
  await kubectl --kubeconfig "$work/reader.conf" -n "$1" get "${2%%,*}"
}

show_values='inline: {paths: {show.yml: "#@ load(\"@ytt:data\", \"data\")\n--- #@ data.values"}}'

test_a_stored_app_renders_for_a_reader() {
  define_kind kappctrl.k14s.io App apps
  open_namespace stored apps,secrets,configmaps,deployments
  secret hidden 'a.yml=password: from-the-cluster' | kubectl -n stored apply -f -
  kubectl -n stored create configmap settings --from-literal 'a.yml=size: 3'
  kubectl create namespace kapp-controller
  kubectl -n kapp-controller create deployment kapp-controller --image none
  kubectl -n kapp-controller annotate deployment kapp-controller kapp-controller.carvel.dev/version=v0.53.1
  app "$show_values" 'ytt: {valuesFrom: [secretRef: {name: hidden}, configMapRef: {name: settings}, downwardAPI: {items: [
    {name: version, kubernetesVersion: {}}, {name: controller, kappControllerVersion: {}}, {name: apis, kubernetesAPIs: {}}]}]}' |
    kubectl -n stored apply -f -

  refused 'forbidden' as_reader app/shop -n stored
  holds --kapp-controller-version message
  kubectl -n kapp-controller create role reader --verb get --resource deployments
  kubectl -n kapp-controller create rolebinding reader --role reader --user reader
  await as_reader app/shop -n stored
  as_reader app/shop -n stored >output
  expect "$(head -n 4 output | xargs)" 'password: from-the-cluster size: 3 version: 1.34.3 controller: 0.53.1'
  expect "$(sed -n 's/^- //p' output | sort)" "$(kubectl api-versions | sort)"

  # The files and the flags go before the cluster.
  kubectl -n stored get app shop -o yaml >app.yaml
  secret hidden 'a.yml=password: from-a-file' | as_reader -f app.yaml -f - -n stored --kube-version 1.20 >output
  expect "$(head -n 3 output | xargs)" 'password: from-a-file size: 3 version: 1.20.0'
  expect "$(grep -o '"verb":"[a-z]*"' "$work/audit.json" | sort -u | xargs)" 'verb:get verb:list'
}

test_the_kubeconfig_is_read_as_kubectl_reads_it() {
  define_kind kappctrl.k14s.io App apps
  open_namespace chosen apps
  app 'inline: {paths: {a.yml: "a: 1"}}' | kubectl -n chosen apply -f -
  install -D /dev/stdin bin/login <<END
#!/bin/sh
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "reader-$password"}}'
END
  local config=(kubectl --kubeconfig more.conf config)
  "${config[@]}" set-credentials program --exec-command "$PWD/bin/login" --exec-api-version client.authentication.k8s.io/v1 \
    --exec-interactive-mode Never
  "${config[@]}" set-context other --cluster test --user program --namespace chosen
  expect "$(KUBECONFIG=absent:$work/reader.conf:more.conf render app/shop --context other)" 'a: 1'
  expect "$(render app/shop -n chosen --kubeconfig "$work/reader.conf")" 'a: 1'
  install -D "$work/reader.conf" home/.kube/config
  expect "$(KUBECONFIG='' render app/shop -n chosen)" 'a: 1'
}

test_a_pod_reads_its_own_cluster() {
  define_kind kappctrl.k14s.io App apps
  open_namespace pods apps
  app 'inline: {paths: {a.yml: "a: 1"}}' | kubectl -n pods apply -f -
  local account=run/secrets/kubernetes.io/serviceaccount server
  server=$(kubectl config view -o 'jsonpath={.clusters[0].cluster.server}')
  install -D "$work/ca.crt" $account/ca.crt
  printf pods >$account/namespace
  printf %s "reader-$password" >$account/token
  expect "$(KUBECONFIG='' KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=${server##*:} unshare --map-root-user --mount \
    sh -c "mount --bind run /var/run && '$work/kubectl-apptemplate' render app/shop")" 'a: 1'
}

test_forbidden_absent_and_unreachable_read_differently() {
  open_namespace empty secrets
  app "$show_values" 'ytt: {valuesFrom: [secretRef: {name: wanted}]}' >app.yaml
  refused 'forbidden' as_reader -f app.yaml -n closed
  holds 'secretRef: {name: wanted}' message
  holds 'with another `-f`' message
  refused 'was not found in the cluster' as_reader -f app.yaml -n empty
  sed "s/127.0.0.1:[0-9]*/127.0.0.1:$(free_ports)/" "$work/reader.conf" >gone.conf
  refused 'is unreachable' render -f app.yaml --kubeconfig gone.conf
  # Opening a pipe that nothing writes to would hang.
  mkfifo never.conf
  expect "$(secret wanted 'a.yml=a: 1' | render -f app.yaml -f - --kubeconfig never.conf --timeout 1m)" 'a: 1'
}

test_lookup_finds_objects_of_the_cluster() {
  open_namespace looked configmaps
  kubectl -n looked create configmap one --from-literal key=found
  mkdir -p chart/templates
  echo '{apiVersion: v2, name: shop, version: 1.0.0}' >chart/Chart.yaml
  echo 'a: {{ dig "data" "key" "" (lookup "v1" "ConfigMap" "looked" "one") }}-{{ lookup "v1" "ConfigMap" "looked" "two" | len }}-{{
    range (lookup "v1" "ConfigMap" "looked" "").items }}{{ .kind }}{{ end }}' >chart/templates/a.yaml
  expect "$(as_reader --chart chart --lookup | tail -n 1)" 'a: found-0-ConfigMap'
  expect "$(as_reader --chart chart | tail -n 1)" 'a: -0-'
}

test_a_stored_install_finds_its_package() {
  define_kind packaging.carvel.dev PackageInstall packageinstalls
  define_kind data.packaging.carvel.dev Package packages
  open_namespace installs packageinstalls,packages
  for entry in '1.0.0 >=1.0.0' '2.0.0 >=9.0.0'; do
    kubectl -n installs apply -f - <<END
---
{apiVersion: data.packaging.carvel.dev/v1alpha1, kind: Package, metadata: {name: shop.example.com.${entry% *}}, spec: {
  refName: shop.example.com, version: ${entry% *}, kubernetesVersionSelection: {constraints: '${entry#* }'},
  template: {spec: {fetch: [inline: {paths: {a.yml: 'version: ${entry% *}'}}], template: [ytt: {}]}}}}
END
  done
  echo $'---\n{apiVersion: packaging.carvel.dev/v1alpha1, kind: PackageInstall, metadata: {name: shop},
    spec: {packageRef: {refName: shop.example.com, versionSelection: {}}}}' | kubectl -n installs apply -f -
  expect "$(as_reader pkgi/shop -n installs)" 'version: 1.0.0'
}

test_as_deployed_knows_every_kinds_scope() {
  define_kind shop.example Region regions Cluster
  for namespaced in true false; do
    kubectl api-resources --namespaced=$namespaced --verbs get --no-headers |
      awk '{print "--- {apiVersion: " $(NF - 2) ", kind: " $NF ", metadata: {name: a, namespace: before}}"}' >a.yml
    app '' | sed 's/spec: {/&deploy: [kapp: {intoNs: after}], /' >app.yaml
    mkdir -p source
    mv a.yml source
    as_reader -f app.yaml --source source --as-deployed >output
    expect "$(grep -c namespace: output || true)" "$(if $namespaced; then wc -l <source/a.yml; else echo 0; fi)"
    lacks before output
  done
}
