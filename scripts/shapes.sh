# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# The inputs of scripts/scaling. Each function `shape_…` writes one of the size $size into the working directory,
# and sets `arguments`. Each renders an object `web-1`.

# The text once for each number up to $size, which takes the place of each NN.
repeat() {
  TEXT=$1 awk -v size="$size" 'BEGIN { for (n = 1; n <= size; n++) { text = ENVIRON["TEXT"]; gsub(/NN/, n, text); print text } }'
}

pod='apiVersion: v1
kind: Pod
metadata: {name: web-NN, labels: {app: web-NN}}
spec:
  containers: [{name: web, image: "web:1", envFrom: [{configMapRef: {name: settings-NN}}]}]'

note='apiVersion: example.com/v1
kind: Note
metadata: {name: web-1}'

app() {
  echo "{apiVersion: kappctrl.k14s.io/v1alpha1, kind: App, metadata: {name: a}, spec: {template: [$1]}}" >app.yaml
  arguments=(-f app.yaml --source .)
}

chart() {
  mkdir -p chart/templates
  echo '{apiVersion: v2, name: web, version: 1.0.0}' >chart/Chart.yaml
  arguments=(--chart chart)
}

shape_helm_objects() {
  chart
  printf '{{ range until %s }}\n---\n%s\n{{ end }}\n' "$size" "${pod//NN/'{{ . }}'}" >chart/templates/t.yaml
}

shape_helm_templates() {
  chart
  repeat '{{ define "name-NN" }}{{ tpl "{{ .Chart.Version }}" . }}{{ end }}' >chart/templates/_names.tpl
  for ((n = 1; n <= size; n++)); do
    printf '%s\n  hostname: a{{ include "name-%s" . | len }}\n' "${pod//NN/$n}" "$n" >"chart/templates/$n.yaml"
  done
}

shape_helm_values() {
  chart
  repeat 'serviceNN: {replicas: 1, image: {name: web, tag: vNN}, ports: [80, 443]}' >chart/values.yaml
  repeat 'serviceNN: {replicas: NN}' >values.yaml
  printf '%s\nvalues: {{- toYaml .Values | nindent 2 }}\n' "$note" >chart/templates/t.yaml
  arguments+=(--values values.yaml)
}

shape_ytt_objects() {
  printf '#@ for/end n in range(%s):\n---\n%s\n  priority: #@ n\n' "$size" "${pod/'{name: web-NN, labels: {app: web-NN}}'/$'\n  name: #@ "web-" + str(n)'}" >t.yml
  printf '#@ load("@ytt:overlay", "overlay")\n#@overlay/match by=overlay.all, expects="1+"\n---\nspec: {priority: 0}\n' >u.yml
  arguments=(--ytt .)
}

shape_ytt_values() {
  { echo $'#@data/values-schema\n---' && repeat 'serviceNN: {replicas: 1, ports: [80]}'; } >schema.yml
  { echo $'#@data/values\n---' && repeat 'serviceNN: {replicas: NN}'; } >values.yml
  printf '#@ load("@ytt:data", "data")\n%s\nvalues: #@ data.values\n' "$note" >t.yml
  arguments=(--ytt .)
}

shape_ytt_overlays() {
  size=50 repeat "---"$'\n'"$pod" >t.yml
  echo '#@ load("@ytt:overlay", "overlay")' >u.yml
  repeat $'#@overlay/match by=overlay.subset({"metadata": {"name": "web-2"}})\n---\nspec:\n  #@overlay/match missing_ok=True\n  priority: NN' >>u.yml
  arguments=(--ytt .)
}

shape_kustomize_objects() {
  repeat "---"$'\n'"$pod" >pods.yaml
  { echo $'resources: [pods.yaml]\nnamePrefix: a-\nnamespace: shop\nconfigMapGenerator:' &&
    repeat '- {name: settings-NN, literals: [a=NN]}'; } >kustomization.yaml
  arguments=(-k .)
}

shape_kustomize_patches() {
  repeat "---"$'\n'"$pod" >pods.yaml
  { echo $'resources: [pods.yaml]\npatches:' &&
    repeat $'- patch: "{apiVersion: v1, kind: Pod, metadata: {name: web-NN}, spec: {hostname: a}}"
- {target: {kind: Pod, name: web-NN}, patch: \'[{"op": "add", "path": "/spec/priority", "value": 1}]\'}'; } >kustomization.yaml
  arguments=(-k .)
}

shape_kustomize_images() {
  repeat "---"$'\n'"${pod/web:1/web-NN:1}" >pods.yaml
  { echo $'resources: [pods.yaml]\nimages:' && repeat '- {name: web-NN, newTag: "2"}'; } >kustomization.yaml
  arguments=(-k .)
}

shape_kustomize_bases() {
  for ((n = 1; n <= size; n++)); do
    mkdir -p "$n" && echo "${pod//NN/$n}" >"$n/pod.yaml" && echo '{resources: [pod.yaml], namespace: shop}' >"$n/kustomization.yaml"
  done
  { echo 'resources:' && repeat '- ./NN'; } >kustomization.yaml
  arguments=(-k .)
}

shape_kustomize_long_patch() {
  long() {
    printf 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: web-1\n  annotations:\n%s\n' "$(size=$((size * 10)) repeat "    $1NN: a")"
    printf 'spec:\n  containers:\n  - name: web\n    image: web:1\n    env:\n%s\n' "$(repeat "    - {name: $1NN, value: a}")"
  }
  long old >pod.yaml && long new >patch.yaml
  echo '{resources: [pod.yaml], patches: [path: patch.yaml]}' >kustomization.yaml
  arguments=(-k .)
}

shape_kustomize_json_patch() {
  printf '%s\n' "${pod/web-NN/web-1}" >pod.yaml
  { echo '- {op: add, path: /spec/containers/0/env, value: []}' &&
    repeat '- {op: add, path: /spec/containers/0/env/-, value: {name: vNN, value: a}}'; } >patch.yaml
  echo '{resources: [pod.yaml], patches: [{path: patch.yaml, target: {kind: Pod}}]}' >kustomization.yaml
  arguments=(-k .)
}

shape_kbld_images() {
  repeat "---"$'\n'"${pod/web:1/web-NN:1}" >pods.yaml
  { echo $'apiVersion: kbld.k14s.io/v1alpha1\nkind: Config\noverrides:' &&
    repeat '- {image: "web-NN:1", newImage: "registry.example/web-NN:2", preresolved: true}'; } >lock.yaml
  app 'kbld: {paths: [pods.yaml, lock.yaml]}'
}

shape_cue_objects() {
  { echo '#Pod: {apiVersion: "v1", kind: "Pod", metadata: name: string, spec: containers: [{name: "web", image: *"web:1" | string}]}' &&
    echo 'pod: [Name=string]: #Pod & {metadata: name: Name}' && repeat 'pod: "web-NN": spec: containers: [{image: "web:NN"}]' &&
    echo 'all: {apiVersion: "v1", kind: "List", items: [for it in pod {it}]}'; } >a.cue
  app 'cue: {paths: [a.cue], outputExpression: all}'
}

shape_jsonnet_fold() {
  echo "local pod(n) = {apiVersion: 'v1', kind: 'Pod', metadata: {name: 'web-' + n}, spec: {containers: [{name: 'web', image: 'web:1'}]}};
    std.objectValues(std.foldl(function(all, n) all + {['web-' + n]: pod(n)}, std.range(1, $size), {}))" >main.jsonnet
  app 'jsonnet: {}'
}

shape_flux_releases() {
  chart
  echo "${pod//NN/'{{ .Values.n }}'}" >chart/templates/t.yaml
  mkdir -p apps
  repeat '---
{apiVersion: v1, kind: ConfigMap, metadata: {name: values-NN}, data: {values.yaml: "\"n\": NN"}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web-NN}
spec:
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: fleet}}}
  valuesFrom: [{kind: ConfigMap, name: values-NN}]' >apps/all.yaml
  echo '{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
    spec: {path: apps, sourceRef: {kind: GitRepository, name: fleet}}}' >apps.yaml
  arguments=(-f apps.yaml --recursive --source fleet=.)
}

shape_flux_kustomizations() {
  for ((n = 1; n <= size; n++)); do
    mkdir -p "apps/$n" && echo "${pod//NN/$n}"$'\n  hostname: web-${A}' >"apps/$n/pod.yaml"
  done
  repeat '---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: web-NN}, spec: {interval: 1m, prune: true,
  path: apps/NN, sourceRef: {kind: GitRepository, name: fleet}, postBuild: {substitute: {A: "NN"}}}}' >apps.yaml
  arguments=(-f apps.yaml --recursive --source fleet=.)
}

shape_flux_resource_set() {
  { echo $'apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: all}\nspec:\n  inputs:' && repeat '  - {id: "NN"}' &&
    echo '  resourcesTemplate: |' && sed 's/^/    /; s/NN/<< inputs.id >>/g' <<<"$pod"; } >set.yaml
  arguments=(-f set.yaml)
}

shape_argocd_set() {
  chart
  echo "${pod//NN/'{{ .Values.id }}'}" >chart/templates/t.yaml
  cat >set.yaml <<END
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: all, namespace: argocd}
spec:
  goTemplate: true
  template:
    metadata: {name: "web-{{ .id }}"}
    spec:
      project: default
      destination: {name: in-cluster, namespace: shop}
      source: {repoURL: "https://git.example/fleet", path: chart, helm: {parameters: [{name: id, value: "{{ .id }}"}]}}
  generators:
  - list:
      elements:
$(repeat '      - {id: "NN"}')
END
  arguments=(-f set.yaml --recursive --source https://git.example/fleet=.)
}

shape_carvel_packages() {
  repeat '---
apiVersion: data.packaging.carvel.dev/v1alpha1
kind: Package
metadata: {name: web-NN.example.com.1.0.0}
spec:
  refName: web-NN.example.com
  version: 1.0.0
  template:
    spec:
      fetch: [inline: {paths: {a.yaml: "{apiVersion: v1, kind: Pod, metadata: {name: web-NN}, spec: {containers: [{name: web, image: web}]}}"}}]
      template: [ytt: {}]
---
apiVersion: packaging.carvel.dev/v1alpha1
kind: PackageInstall
metadata: {name: web-NN}
spec: {packageRef: {refName: web-NN.example.com, versionSelection: {constraints: ">=1.0.0"}}}' >all.yaml
  arguments=(-f all.yaml)
}
