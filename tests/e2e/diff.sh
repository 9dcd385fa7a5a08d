# shellcheck shell=bash disable=SC2154
# `diff` against the API server, as a user who may only read.

# compared STATUS [FLAGS]: the differences are left in `output`.
compared() {
  local status=0
  KUBECONFIG=$work/reader.conf apptemplate diff -n compared --ytt all.yaml "${@:2}" >output 2>message || status=$?
  expect "$status" "$1" || { cat output message && return 1; }
}

test_diff_compares_only_the_fields_that_are_set() {
  open_namespace compared deployments,services,secrets
  cat >all.yaml <<'END'
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {}, creationTimestamp: null}
spec:
  replicas: 2
  minReadySeconds: 0
  strategy: {}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: false
      tolerations: []
      nodeSelector: {}
      serviceAccountName: ""
      volumes: [{name: scratch, emptyDir: {sizeLimit: 1024Mi}}]
      containers:
      - name: web
        image: nginx:1.25
        ports: [{containerPort: 80}]
        env: [{name: EMPTY, value: ""}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
        volumeMounts: [{name: scratch, mountPath: /tmp, readOnly: false}]
        resources: {limits: {cpu: 1, memory: 1.5Gi}, requests: {cpu: 0.25}}
status: {replicas: 0}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {clusterIP: "", ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: first-password}
END
  compared 1
  holds '3 objects added' output
  render --ytt all.yaml | kubectl -n compared apply -f -
  kubectl -n compared set env deployment/web INJECTED=1
  compared 0
  expect "$(cat output)" ''

  kubectl -n compared scale deployment web --replicas 5
  sed -i 's/1.25/1.27/; s/first-password/second-password/' all.yaml
  compared 1 -o json
  expect "$(grep -o '"path": .*' output | xargs)" \
    'path: spec.replicas, path: spec.template.spec.containers[name=web].image, path: data.password,'
  lacks -password output
  compared 1 --show-secrets
  holds '-   first-password' output

  printf '%s\n' --- '{apiVersion: example.com/v1, kind: Undefined, metadata: {name: a}}' >>all.yaml
  compared 1
  holds '+ Undefined compared/a' output
  printf '%s\n' --- '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}' >>all.yaml
  compared 2
  holds "+ Undefined compared/a" output
  holds forbidden output
  holds forbidden message
  expect "$(grep -o '"verb":"[a-z]*"' "$work/audit.json" | sort -u | xargs)" 'verb:get verb:list'
}

test_a_limit_ranges_dropped_default_is_told_from_a_derived_one() {
  limits() { echo "{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, $1}]}}" >all.yaml; }
  differences() { apptemplate diff -n limited --ytt all.yaml; }
  kubectl create namespace limited
  local bounds='max: {cpu: 2}, min: {cpu: 0.1, memory: 1Mi}'
  limits "$bounds"
  kubectl apply --server-side -n limited -f all.yaml
  differences
  limits "$bounds, default: {cpu: 1}"
  kubectl apply --server-side -n limited -f all.yaml
  differences
  limits "$bounds"
  if differences >output; then return 1; fi
  grep 'default\.cpu' output
  grep 'defaultRequest\.cpu' output
}
