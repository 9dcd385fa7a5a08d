# helm --set a.b[0]=1 --include-crds=true --name-template $ARGOCD_APP_NAME -n ${ARGOCD_ENV_A}
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: a, namespace: argocd}
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: a}
  source: {repoURL: https://git.example/a, path: chart, plugin: {env: [{name: A, value: $$b}]}}
  ignoreDifferences:
  - kind: ConfigMap
    jsonPointers: [/data/a~1b]
    jqPathExpressions: ['.a."b"["c"][0][]? | select(.key == "text") | .d']
