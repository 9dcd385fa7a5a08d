apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: 2
  minReadySeconds: 5
  progressDeadlineSeconds: 60
  revisionHistoryLimit: 3
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 200%, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: In, values: [front]}]}
  template:
    metadata: {labels: {app: web, tier: front}}
    spec: {containers: [{name: web, image: web}]}
mistakes:
  - [/apiVersion, extensions/v1beta1, unserved-api]
  - [/apiVersion, v1, unserved-api]
  - [/kind, Deploymnet, unserved-api]
  - [/spec/replica, 1, unknown-field]
  - [/spec/replicas, 1.5, wrong-type]
  - [/spec/replicas, 3000000000, out-of-range]
  - [/spec/minReadySeconds, 60, conflicting-fields]
  - [/spec/strategy/type, Recreate, conflicting-fields]
  - [/spec/strategy/rollingUpdate/maxSurge, 0%, conflicting-fields]
  - [/spec/strategy/rollingUpdate/maxUnavailable, "1", invalid-format]
  - [/spec/selector, {}, selector-mismatch]
  - [/spec/template/metadata/labels/app, other, selector-mismatch]
  - [/spec/template/metadata/labels/tier, back, selector-mismatch]
  - [/spec/template/spec/restartPolicy, Never, invalid-choice]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: default}
spec:
  serviceName: db
  podManagementPolicy: Parallel
  ordinals: {start: 1}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: db, volumeMounts: [{name: data, mountPath: /data}, {name: keys, mountPath: /keys}]}]
      volumes: [{name: keys, secret: {secretName: db}}]
  volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
mistakes:
  - [/metadata/name, db.main, invalid-name]
  - [/spec/updateStrategy/type, OnDelete, conflicting-fields]
  - [/spec/volumeClaimTemplates/0/metadata/name, other, unknown-reference]
  - [/spec/volumeClaimTemplates/0/spec/accessModes, [], missing-field]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: default}
spec:
  updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {hostNetwork: true, containers: [{name: agent, image: agent, ports: [{containerPort: 9100}]}]}
mistakes:
  - [/spec/updateStrategy/rollingUpdate/maxUnavailable, null, conflicting-fields]
---
apiVersion: v1
kind: ReplicationController
metadata: {name: old, namespace: default}
spec:
  selector: {app: old}
  template: {metadata: {labels: {app: old}}, spec: {containers: [{name: old, image: old}]}}
mistakes:
  - [/spec/selector/app, new, selector-mismatch]
---
apiVersion: batch/v1
kind: Job
metadata: {name: import, namespace: default}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  managedBy: example.com/queue
  successPolicy: {rules: [{succeededIndexes: "0,2-3", succeededCount: 1}]}
  podFailurePolicy:
    rules:
      - {action: FailIndex, onExitCodes: {containerName: import, operator: In, values: [1, 42]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template: {spec: {restartPolicy: Never, containers: [{name: import, image: import}]}}
mistakes:
  - [/metadata/name, a-name-that-is-too-long-to-be-the-value-of-the-label-of-its-pods, out-of-range]
  - [/spec/completions, null, missing-field]
  - [/spec/selector, {matchLabels: {app: import}}, conflicting-fields]
  - [/spec/successPolicy/rules/0/succeededIndexes, 2-4, invalid-format]
  - [/spec/podFailurePolicy/rules/0/onExitCodes/containerName, other, unknown-reference]
  - [/spec/template/spec/restartPolicy, null, missing-field]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup, namespace: default}
spec:
  schedule: "*/5 1-3,22 ? jan-jun SUN"
  timeZone: UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec: {backoffLimit: 1, template: {spec: {restartPolicy: OnFailure, containers: [{name: backup, image: backup}]}}}
mistakes:
  - [/apiVersion, batch/v1beta1, unserved-api]
  - [/metadata/name, a-name-that-leaves-no-room-for-the-suffix-of-each-job, out-of-range]
  - [/spec/schedule, "0 0 * *", invalid-format]
  - [/spec/schedule, "0 24 * * *", invalid-format]
  - [/spec/schedule, "0 0 * * 7", invalid-format]
  - [/spec/schedule, "@reboot", invalid-format]
  - [/spec/schedule, "TZ=UTC 0 0 * * *", invalid-format]
  - [/spec/timeZone, Central Europe, invalid-format]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: default}
spec: {minAvailable: 50%, selector: {matchLabels: {app: web}}, unhealthyPodEvictionPolicy: AlwaysAllow}
mistakes:
  - [/spec/maxUnavailable, 1, conflicting-fields]
  - [/spec/minAvailable, 101%, out-of-range]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: default}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}
    - {type: ContainerResource, containerResource: {name: memory, container: web, target: {type: AverageValue, averageValue: 1Gi}}}
    - {type: Pods, pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 10}}}
    - {type: Object, object: {metric: {name: hits}, describedObject: {kind: Service, name: web}, target: {type: Value, value: 1k}}}
    - {type: External, external: {metric: {name: queue, selector: {matchLabels: {app: web}}}, target: {type: Value, value: 5}}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 60, selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 60}]}
mistakes:
  - [/spec/minReplicas, 5, conflicting-fields]
  - [/spec/metrics/0/type, Pods, conflicting-fields]
  - [/spec/metrics/0/resource/target/averageValue, 1, conflicting-fields]
  - [/spec/behavior/scaleDown/policies/0/periodSeconds, 1801, out-of-range]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: old, namespace: default}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4, targetCPUUtilizationPercentage: 80}
mistakes:
  - [/spec/minReplicas, 0, out-of-range]
