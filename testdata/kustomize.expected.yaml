apiVersion: v1
data:
  CURRENCY: EUR
kind: ConfigMap
metadata:
  annotations:
    example.com/team: checkout
  name: shop-t7gmm8cdg4
  namespace: production
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    example.com/team: checkout
  name: shop
  namespace: production
spec:
  replicas: 3
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      annotations:
        example.com/team: checkout
      labels:
        app: shop
    spec:
      containers:
      - envFrom:
        - configMapRef:
            name: shop-t7gmm8cdg4
        image: registry.example/shop:1.4.0
        name: shop
