replicas: 3
config:
  greeting: Welcome to {{ .Release.Name }}
