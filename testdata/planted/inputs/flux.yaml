apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: repo}
spec: {url: https://example.com/shop.git}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: release}
spec:
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: repo}}}
  valuesFrom:
  - {kind: Secret, name: values}
  - {kind: Secret, name: single, valuesKey: word, targetPath: single}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: folder}
spec:
  path: flux
  sourceRef: {kind: GitRepository, name: repo}
  decryption: {provider: sops}
  postBuild: {substituteFrom: [{kind: Secret, name: single}]}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: broken}
spec:
  path: broken
  sourceRef: {kind: GitRepository, name: repo}
  postBuild: {substitute: {colon: ": x"}, substituteFrom: [{kind: Secret, name: single}]}
