apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata:
  name: root
  namespace: shop
spec:
  serviceAccountName: deployer
  fetch:
  - git:
      url: https://git.example/team/fleet.git
      ref: origin/main
      subPath: apps
  template:
  - ytt: {}
  deploy:
  - kapp: {}
