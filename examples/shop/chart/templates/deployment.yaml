apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "shop.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "shop.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "shop.selector" . | nindent 8 }}
      annotations:
        checksum/config: {{ toYaml .Values.config | sha256sum }}
    spec:
      containers:
      - name: shop
        image: {{ .Values.image }}:{{ .Chart.AppVersion }}
        envFrom:
        - configMapRef: {name: {{ .Release.Name }}}
        - secretRef: {name: {{ .Release.Name }}}
