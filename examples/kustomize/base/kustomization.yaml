resources:
- deployment.yaml
configMapGenerator:
- name: shop
  literals:
  - CURRENCY=EUR
