---
apiVersion: v1
kind: Service
metadata:
  name: shop-metrics
  namespace: production
spec:
  ports:
  - port: 9090
  selector:
    app: shop
---
apiVersion: v1
kind: Service
metadata:
  name: shop-web
  namespace: production
spec:
  ports:
  - port: 80
  selector:
    app: shop
