apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata:
  name: shop
  namespace: default
spec:
  template:
  - kustomize:
      configMapGenerator:
      - name: images
        literals:
        - shop=registry.example/shop:1.4.0
        options: {disableNameSuffixHash: true}
  - exec:
      # The function reads a ResourceList on stdin, and prints it with the registry replaced.
      command: [sed, "s|registry.example/|mirror.example/|g"]
