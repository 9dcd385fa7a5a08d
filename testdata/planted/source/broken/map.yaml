apiVersion: v1
kind: ConfigMap
metadata:
  name: broken
data:
  word: ${word}${colon}
