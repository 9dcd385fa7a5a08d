#@data/values-schema
---
name: ""
replicas: 1
