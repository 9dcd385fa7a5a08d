web: {}
metrics:
  port: 9090
