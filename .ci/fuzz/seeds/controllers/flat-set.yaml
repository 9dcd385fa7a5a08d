apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: a, namespace: argocd}
spec:
  generators:
  - merge:
      mergeKeys: [server]
      generators:
      - clusters: {values: {a: "{{name}}"}}
      - list: {elements: [{server: https://kubernetes.default.svc, values: {a: b}}]}
  template:
    metadata: {name: "{{ values.a }}"}
    spec:
      project: default
      destination: {server: "{{server}}", namespace: a}
      source: {repoURL: https://git.example/a, path: chart, helm: {parameters: [{name: a.b, value: "{{name}},"}]}}
