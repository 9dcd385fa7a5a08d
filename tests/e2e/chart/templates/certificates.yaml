{{- range .Values.signers }}
{{- $ca := "" }}
{{- if eq . "rsa" }}{{ $ca = genCA "ca" 30 }}{{ else }}{{ $ca = genCAWithKey "ca" 30 (genPrivateKey .) }}{{ end }}
{{- $cert := genSignedCert "hook" (list "10.0.0.7") (list "hook.default.svc") 30 $ca }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ . }}
data:
  ca.crt: {{ b64enc $ca.Cert }}
  tls.crt: {{ b64enc $cert.Cert }}
  tls.key: {{ b64enc $cert.Key }}
{{- end }}
{{- if .Values.signers }}
---
apiVersion: v1
kind: Secret
metadata:
  name: dsa
data:
  key: {{ genPrivateKey "dsa" | b64enc }}
{{- end }}
