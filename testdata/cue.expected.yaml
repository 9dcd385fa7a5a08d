apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Service
    metadata:
      name: shop-web
    spec:
      type: ClusterIP
      ports:
        - port: 80
  - apiVersion: v1
    kind: Service
    metadata:
      name: shop-metrics
    spec:
      type: ClusterIP
      ports:
        - port: 9090
