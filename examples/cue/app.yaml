apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata:
  name: shop
  namespace: default
spec:
  template:
  - cue:
      valuesFrom:
      - path: values.yaml
      inputExpression: "values:"
      outputExpression: list
