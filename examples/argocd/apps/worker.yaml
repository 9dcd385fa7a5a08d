apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: worker
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/team/fleet
    targetRevision: main
    path: worker
    kustomize:
      images:
      - registry.example/worker:1.4.0
  destination:
    name: in-cluster
    namespace: shop
