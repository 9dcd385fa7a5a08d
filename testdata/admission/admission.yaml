apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: inject}
webhooks:
  - name: inject.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 5
    clientConfig: {service: {name: inject, namespace: default, path: /mutate/pods, port: 443}, caBundle: aGk=}
    namespaceSelector: {matchExpressions: [{key: inject, operator: Exists}]}
    matchConditions: [{name: named, expression: "has(object.metadata.name)"}]
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods, pods/status], scope: Namespaced}]
  - {name: audit.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://audit.example.com/a"}}
mistakes:
  - [/webhooks/0/name, inject, invalid-name]
  - [/webhooks/0/sideEffects, Some, invalid-choice]
  - [/webhooks/0/timeoutSeconds, 31, out-of-range]
  - [/webhooks/0/rules/0/operations, [CREATE, "*"], conflicting-fields]
  - [/webhooks/0/rules/0/resources, [pods/*, pods/status], conflicting-fields]
  - [/webhooks/0/clientConfig/service/path, /Mutate, invalid-format]
  - [/webhooks/1/clientConfig/url, "http://audit.example.com", invalid-format]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{operations: [CREATE], apiGroups: [apps], apiVersions: [v1], resources: [deployments]}]
  variables: [{name: replicas, expression: "object.spec.?replicas.orValue(1)"}]
  validations:
    - {expression: "variables.replicas < 10", message: too many, reason: Invalid}
    - {expression: "object.metadata.labels.all(key, value, key != value)"}
  auditAnnotations: [{key: replicas, valueExpression: "string(variables.replicas)"}]
mistakes:
  - [/spec/matchConstraints, null, missing-field]
  - [/spec/validations/0/expression, "(variables.replicas < 10", invalid-format]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec:
  policyName: replicas
  validationActions: [Deny, Audit]
  paramRef: {name: limits, namespace: default, parameterNotFoundAction: Deny}
  matchResources: {namespaceSelector: {matchLabels: {stage: production}}}
mistakes:
  - [/spec/validationActions/1, Warn, conflicting-fields]
