apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata:
  name: tenants
  namespace: flux-system
spec:
  inputs:
  - tenant: red
    replicas: 2
  - tenant: blue
    replicas: 3
  resources:
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: << inputs.tenant >>
  - apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: web
      namespace: << inputs.tenant >>
    spec:
      interval: 10m
      prune: true
      sourceRef: {kind: OCIRepository, name: flux-system, namespace: flux-system}
      path: web
      targetNamespace: << inputs.tenant >>
      postBuild:
        substitute:
          host: << inputs.tenant >>.${domain}
          replicas: << inputs.replicas | quote >>
