#@ load("@ytt:data", "data")
#@ if hasattr(data.values, "fail"):
#@   fail(data.values.word)
#@ end
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: package
data:
  word: #@ "{}!".format(data.values.word)
