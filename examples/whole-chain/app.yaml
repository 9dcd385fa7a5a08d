# The usual chain: sops, helmTemplate, ytt, kbld. From the repository's root:
#
#   kubectl apptemplate render -f examples/whole-chain --source examples/whole-chain/source --offline
apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata:
  name: orders
  namespace: default
spec:
  serviceAccountName: deployer
  fetch:
  - git:
      url: https://git.example/orders.git
      ref: origin/main
  template:
  - sops:
      age:
        privateKeysSecretRef:
          name: demonstration-key
  - helmTemplate:
      path: chart
      valuesFrom:
      - path: secrets.yaml
  - ytt:
      paths: ["-", overlays]
  - kbld:
      paths: ["-", images.yaml]
  deploy:
  - kapp: {}
