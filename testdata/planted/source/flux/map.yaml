apiVersion: v1
kind: ConfigMap
metadata:
  name: substituted
data:
  word: is ${word}
