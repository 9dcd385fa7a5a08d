apiVersion: batch/v1
kind: CronJob
metadata: {name: a, labels: {a.example/b: c}}
spec:
  schedule: "*/5 1-3,7 ? JAN-mar sun"
  timeZone: Etc/UTC
  jobTemplate:
    spec:
      completions: 2
      template:
        spec:
          restartPolicy: Never
          hostAliases: [{ip: "::1", hostnames: [a]}]
          containers:
          - name: a
            image: a
            ports: [{containerPort: 80, name: web}]
            resources: {limits: {cpu: 1500m, memory: 1.5Gi, hugepages-2Mi: 4Mi}, requests: {cpu: 1e-1, memory: 12E3}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: b}, spec: {schedule: "@every 1h30m"}}
