apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: a, namespace: a}
spec:
  commonMetadata: {labels: {a: b}}
  inputs: [{team: A b, size: 2, more: {a: [1]}}]
  resources:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: << inputs.team | slugify >>, namespace: a}
    data: {size: << inputs.size | quote >>}
  resourcesTemplate: |
    <<- range $i := until 2 >>
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: b<< $i >>, namespace: a}
    data:
      a: |<< inputs.more | toYaml | nindent 4 >>
    <<- end >>
