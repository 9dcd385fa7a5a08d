replicas: 1
image: registry.example/shop
labels: {}
config:
  currency: EUR
  greeting: Hello
database:
  password: ""
