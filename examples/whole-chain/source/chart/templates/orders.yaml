apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  PASSWORD: {{ required "the password is missing" .Values.password | quote }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}
spec:
  containers:
  - name: orders
    image: registry.example/orders:1.0
    envFrom:
    - secretRef: {name: {{ .Release.Name }}}
