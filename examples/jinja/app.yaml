apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata:
  name: shop
  namespace: default
spec:
  template:
  - jinja:
      paths: [templates]
      valuesFrom:
      - path: values.yaml
