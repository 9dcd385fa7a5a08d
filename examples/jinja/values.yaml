ports:
  web: 80
  metrics: 9090
labels:
  team: checkout
