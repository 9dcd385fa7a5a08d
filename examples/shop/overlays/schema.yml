#@data/values-schema
---
#@schema/validation min=64
memoryMiB: 256
