#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")

#! The chart has no value for resources, so they are laid on every container.
#@overlay/match by=overlay.subset({"kind": "Deployment"}), expects="1+"
---
spec:
  template:
    spec:
      containers:
      #@overlay/match by=overlay.all, expects="1+"
      -
        #@overlay/match missing_ok=True
        resources:
          limits:
            memory: #@ "{}Mi".format(data.values.memoryMiB)
