apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: root
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/team/fleet
    targetRevision: main
    path: apps
  destination:
    name: in-cluster
    namespace: argocd
