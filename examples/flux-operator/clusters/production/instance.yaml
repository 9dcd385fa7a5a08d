apiVersion: fluxcd.controlplane.io/v1
kind: FluxInstance
metadata:
  name: flux
  namespace: flux-system
spec:
  distribution:
    version: 2.8.x
    registry: registry.example/flux
  sync:
    kind: OCIRepository
    url: oci://registry.example/team/fleet
    ref: latest
    path: clusters/production
  kustomize:
    patches:
    - target: {kind: Kustomization}
      patch: |
        - op: add
          path: /spec/postBuild
          value: {substitute: {domain: shop.example}}
