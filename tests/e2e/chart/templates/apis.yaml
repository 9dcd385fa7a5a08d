apiVersion: v1
kind: ConfigMap
metadata:
  name: apis
data:
  # Every cluster serves this group, but Helm's built-in list lacks it.
  aggregation: {{ .Capabilities.APIVersions.Has "apiregistration.k8s.io/v1" | quote }}
