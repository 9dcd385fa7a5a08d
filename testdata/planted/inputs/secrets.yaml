{apiVersion: v1, kind: Secret, metadata: {name: values}, data: {values.yaml: d29yZDogcGxhbnRlZC1pbi12YWx1ZXM=}}
---
{apiVersion: v1, kind: Secret, metadata: {name: looked-up}, data: {word: cGxhbnRlZC1mb3ItbG9va3Vw}}
---
{apiVersion: v1, kind: Secret, metadata: {name: single}, stringData: {word: planted-in-one-key}}
---
{apiVersion: v1, kind: Secret, metadata: {name: fetched}, stringData: {values.yaml: "fetched: planted-in-a-fetch"}}
---
apiVersion: v1
kind: Secret
metadata: {name: overlay}
stringData:
  overlay.yaml: |
    #@ load("@ytt:overlay", "overlay")
    #@overlay/match by=overlay.subset({"kind": "ConfigMap"})
    ---
    data:
      #@overlay/match missing_ok=True
      overlaid: planted-in-an-overlay
