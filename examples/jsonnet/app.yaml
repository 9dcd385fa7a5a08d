apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata:
  name: shop
  namespace: default
spec:
  template:
  - jsonnet:
      path: main.jsonnet
      libPaths: [lib]
      extVars: {env: production}
      valuesFrom:
      - path: values.yaml
