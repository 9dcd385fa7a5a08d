#@ load("@ytt:yaml", "yaml")

#@ for name, replicas in {"web": 3, "admin": 1}.items():
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: #@ name + "-values"
data:
  values.yaml: #@ yaml.encode({"name": name, "replicas": replicas})
---
apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata:
  name: #@ name
spec:
  serviceAccountName: deployer
  fetch:
  - git:
      url: https://git.example/team/fleet.git
      ref: origin/main
      subPath: service
  template:
  - ytt:
      valuesFrom:
      - configMapRef:
          name: #@ name + "-values"
  deploy:
  - kapp: {}
#@ end
