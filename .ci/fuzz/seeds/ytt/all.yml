#@ load("@ytt:overlay", "overlay")
#@ load("@ytt:template", "template")
#@ load("@ytt:yaml", "yaml")

#@ def labels(name):
app: #@ name
#@ end
---
kind: B
labels: #@ labels("b")
#@ for/end n in range(2):
#@yaml/text-templated-strings
key(@= str(n) @): #@ yaml.encode(labels(n))
items:
#@ if False:
- a
#@ else:
- #@ template.replace([1, 2])
#@ end
#@overlay/match by=overlay.subset({"kind": "A"}), expects="1+"
---
list:
#@overlay/match by=overlay.index(0)
#@overlay/insert before=True
- name: first
map:
  #@overlay/replace via=lambda left, right: left + right
  b: d
  #@overlay/match missing_ok=True
  e: [f]
