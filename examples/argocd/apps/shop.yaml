apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/team/fleet
    targetRevision: main
    path: charts/shop
    helm:
      valueFiles:
      - /values/production.yaml
  destination:
    name: in-cluster
    namespace: shop
