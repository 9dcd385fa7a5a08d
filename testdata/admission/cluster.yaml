apiVersion: v1
kind: Namespace
metadata: {name: shop}
spec: {finalizers: [kubernetes]}
mistakes:
  - [/metadata/name, shop.example, invalid-name]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: default}
imagePullSecrets: [{name: registry}]
mistakes:
  - [/imagePullSecrets/0, registry, wrong-type]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "shop:Reader", namespace: default}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
mistakes:
  - [/rules/0/apiGroups, null, missing-field]
  - [/rules/0, {nonResourceURLs: [/metrics], verbs: [get]}, conflicting-fields]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: metrics}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {metrics: "true"}}]}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
mistakes:
  - [/metadata/name, a/b, invalid-name]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: metrics}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: metrics}
subjects: [{kind: ServiceAccount, name: web, namespace: default}, {kind: Group, name: "system:nodes"}]
mistakes:
  - [/roleRef/kind, Role, invalid-choice]
  - [/subjects/0/namespace, null, missing-field]
  - [/subjects/0/apiGroup, rbac.authorization.k8s.io, conflicting-fields]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: pods, namespace: default}
spec:
  hard: {pods: 10, requests.cpu: 4, count/jobs.batch: 2}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
mistakes:
  - [/spec/hard/deployments, 1, invalid-name]
  - [/spec/hard/secrets, 1, conflicting-fields]
  - [/spec/hard/pods, 1.5, out-of-range]
---
apiVersion: v1
kind: LimitRange
metadata: {name: sizes, namespace: default}
spec:
  limits:
    - {type: Container, min: {cpu: 100m}, defaultRequest: {cpu: 200m}, default: {cpu: 1}, max: {cpu: 2}, maxLimitRequestRatio: {cpu: 10}}
    - {type: PersistentVolumeClaim, max: {storage: 10Gi}}
mistakes:
  - [/spec/limits/0/default/cpu, 3, conflicting-fields]
  - [/spec/limits/0/type, Pod, conflicting-fields]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
preemptionPolicy: Never
mistakes:
  - [/value, 2000000000, out-of-range]
  - [/metadata/name, system-high, invalid-name]
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Exists}]}
mistakes:
  - [/handler, io.example.v1, invalid-name]
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader, namespace: default}
spec: {leaseDurationSeconds: 15, renewTime: "2025-01-31T12:00:00.000000Z"}
mistakes:
  - [/spec/renewTime, yesterday, invalid-format]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.example.com}
spec:
  group: metrics.example.com
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: metrics, namespace: default, port: 443}
mistakes:
  - [/spec/version, v1, conflicting-fields]
  - [/spec/caBundle, aGk=, conflicting-fields]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: shop}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: shop}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {name: "*", namespace: shop}}]
      resourceRules: [{verbs: [list], apiGroups: [""], resources: [pods], namespaces: [shop]}]
      nonResourceRules: [{verbs: ["*"], nonResourceURLs: [/healthz/*]}]
mistakes:
  - [/spec/rules/0/subjects/0/kind, User, conflicting-fields]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: shop}
spec:
  type: Limited
  limited: {nominalConcurrencyShares: 5, lendablePercent: 10, limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4}}}
mistakes:
  - [/spec/limited/limitResponse/queuing/queues, 2, conflicting-fields]
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec: {selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]}
mistakes:
  - [/spec/selectors/0/cel/expression, "device.driver ==", invalid-format]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu, namespace: default}
spec:
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com, count: 2}}]
      config: [{requests: [gpu], opaque: {driver: gpu.example.com, parameters: {shared: true}}}]
mistakes:
  - [/spec/spec/devices/requests/0/exactly/allocationMode, All, conflicting-fields]
