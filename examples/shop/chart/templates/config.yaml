apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "shop.metadata" . | nindent 2 }}
data:
  {{- tpl (toYaml .Values.config) . | nindent 2 }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "shop.metadata" . | nindent 2 }}
data:
  password: {{ .Values.database.password | default (randAlphaNum 24) | b64enc }}
