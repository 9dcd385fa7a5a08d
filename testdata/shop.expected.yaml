---
# Source: shop/templates/config.yaml
apiVersion: v1
kind: Secret
metadata:
  name: shop
  namespace: default
  labels:
    app.kubernetes.io/instance: shop
    app.kubernetes.io/name: shop
    team: checkout
data:
  password: b25seS1hbi1leGFtcGxl

---
# Source: shop/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
  namespace: default
  labels:
    app.kubernetes.io/instance: shop
    app.kubernetes.io/name: shop
    team: checkout
data:
  currency: EUR
  greeting: Welcome to shop
---
# Source: shop/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: default
  labels:
    app.kubernetes.io/instance: shop
    app.kubernetes.io/name: shop
    team: checkout
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: shop
      app.kubernetes.io/instance: shop
  template:
    metadata:
      labels:
        app.kubernetes.io/name: shop
        app.kubernetes.io/instance: shop
      annotations:
        checksum/config: bceb823bfbcfcd712a127f5d3f91b1f918296b224251ecbb968d9a99d28a975e
    spec:
      containers:
      - name: shop
        image: registry.example/shop:2.4.1
        envFrom:
        - configMapRef: {name: shop}
        - secretRef: {name: shop}
