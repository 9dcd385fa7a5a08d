{{- $found := (lookup "v1" "Secret" "default" "looked-up").data.word | b64dec }}
{{- if .Values.fail }}{{ fail (print (toJson .Values) $found) }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  json: {{ toJson .Values | quote }}
  encoded: {{ toYaml .Values | b64enc }}
  shouted: {{ toJson .Values | upper | quote }}
  found: {{ $found }}{{ if .Values.break }}: {{ toJson .Values }}{{ end }}
  file: |
    {{- toYaml .Values | nindent 4 }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData: {word: planted-in-a-template}
