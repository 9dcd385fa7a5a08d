apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata: {name: chain}
spec:
  template:
  - sops: {age: {privateKeysSecretRef: {name: demonstration-key}}}
  - helmTemplate:
      path: chart
      valuesFrom: [path: values.yaml, secretRef: {name: values}, secretRef: {name: sealed}]
  - ytt: {inline: {pathsFrom: [secretRef: {name: overlay}]}}
---
apiVersion: kappctrl.k14s.io/v1alpha1
kind: App
metadata: {name: inline}
spec:
  fetch:
  - inline:
      paths:
        main.jsonnet: |
          function(values)
            if 'fail' in values then error values.fetched
            else { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'inline' }, data: values }
      pathsFrom: [secretRef: {name: fetched}]
  template:
  - jsonnet: {valuesFrom: [path: values.yaml]}
---
apiVersion: packaging.carvel.dev/v1alpha1
kind: PackageInstall
metadata: {name: package}
spec:
  packageRef: {refName: shop.example.com, versionSelection: {}}
  values: [secretRef: {name: values}]
---
apiVersion: data.packaging.carvel.dev/v1alpha1
kind: Package
metadata: {name: shop.example.com.1.0.0}
spec:
  refName: shop.example.com
  version: 1.0.0
  template: {spec: {template: [ytt: {paths: [ytt]}]}}
