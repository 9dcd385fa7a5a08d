apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata:
  name: shop
  namespace: default
  labels:
    team: checkout
spec:
  serviceAccountName: deployer
  fetch:
  - git:
      url: https://git.example/shop.git
      ref: origin/main
  template:
  - helmTemplate:
      path: chart
      valuesFrom:
      - path: production.yaml
      - secretRef:
          name: shop-values
      - downwardAPI:
          items:
          - name: labels.team
            fieldPath: metadata.labels.team
  deploy:
  - kapp: {}
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-values
  namespace: default
stringData:
  values.yaml: |
    database:
      password: only-an-example
