apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata:
  name: shop
  namespace: default
spec:
  template:
  - kustomize:
      path: production
  - kustomize:
      commonAnnotations:
        example.com/team: checkout
