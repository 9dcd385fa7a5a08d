---
apiVersion: v1
kind: Service
metadata:
  name: shop
  labels:
    team: checkout
spec:
  selector:
    app: shop
  ports:
  - name: web
    port: 80
  - name: metrics
    port: 9090
