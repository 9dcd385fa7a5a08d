#@data/values-schema
---
#@schema/validation min=1, max=9
size: 1
#@schema/nullable
#@schema/desc "a name"
name: ""
#@schema/default [{"port": 80}]
ports:
- port: 0
#@schema/type any=True
extra: {}
