resources:
- ../base
namespace: production
replicas:
- name: shop
  count: 3
images:
- name: shop
  newName: registry.example/shop
  newTag: "1.4.0"
