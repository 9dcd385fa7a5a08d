apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: a, namespace: argocd}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
  - matrix:
      generators:
      - git: {repoURL: https://git.example/a, revision: HEAD, files: [path: "**/*.json"], values: {v: "{{ .path.basename }}"}}
      - list: {elementsYaml: "[{size: {{ first .team.sizes }} }]"}
  template:
    metadata: {name: "{{ .team.name | slugify 9 false }}-{{ normalize .values.v }}"}
    spec:
      project: default
      destination: {name: in-cluster, namespace: a}
      source: {repoURL: https://git.example/a, path: "{{ .path.path }}", kustomize: {images: ["a=b:1"]}}
  templatePatch: "metadata: {labels: {size: '{{ toYaml .size }}'}}"
