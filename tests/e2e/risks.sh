# shellcheck shell=bash disable=SC2154
# The fields that `diff` calls immutable, against the API server's answers to the same updates.

# updates API_VERSION KIND FIELDS PATCH...: each merge patch is a risk if, and only if, the server refuses it.
updates() {
  local patch is_refused other_side name=${name:-risky}
  printf '%s\n' --- "{apiVersion: $1, kind: $2, metadata: {name: $name, namespace: risks}, $3}" >before.yaml
  kubectl apply -f before.yaml
  for patch in "${@:4}"; do
    kubectl patch --local -f before.yaml --type merge --patch "$patch" -o yaml >after.yaml
    is_refused=false
    kubectl apply --dry-run=server -f after.yaml || is_refused=true
    for other_side in --saved=before.yaml --context=test; do
      apptemplate diff --ytt after.yaml "$other_side" -o json >output || expect $? 1
      expect "$2, $patch, $other_side: $(jq 'any(.risks[]; .risk == "immutable")' output)" "$2, $patch, $other_side: $is_refused"
    done
  done
  kubectl delete --wait=false -f before.yaml
}

test_diff_knows_which_fields_are_immutable() {
  kubectl create namespace risks
  local pod='containers: [{name: a, image: a}]' size='resources: {requests: {storage: 2Gi}}' kind
  local workload="spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a, b: b}}, spec: {$pod}}}"
  for kind in Deployment DaemonSet ReplicaSet; do
    updates apps/v1 $kind "$workload" 'spec: {selector: {matchLabels: {b: b}}}' 'spec: {minReadySeconds: 1}'
  done
  updates apps/v1 StatefulSet "$workload" 'spec: {serviceName: b}' 'spec: {replicas: 2}' \
    'spec: {podManagementPolicy: Parallel}' 'spec: {podManagementPolicy: OrderedReady}' \
    "spec: {volumeClaimTemplates: [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], $size}}]}"
  updates batch/v1 Job "spec: {completions: 1, template: {spec: {restartPolicy: Never, $pod}}}" 'spec: {backoffLimit: 1}' \
    'spec: {template: {spec: {hostname: b}}}' 'spec: {completionMode: Indexed}' 'spec: {completionMode: NonIndexed}'
  updates v1 Service 'spec: {ports: [{port: 80}]}' 'spec: {clusterIP: None}' 'spec: {type: NodePort}'
  updates v1 PersistentVolumeClaim "spec: {accessModes: [ReadWriteOnce], storageClassName: a, $size}" \
    'spec: {accessModes: [ReadWriteMany]}' 'spec: {storageClassName: b}' 'spec: {volumeMode: Block}' \
    'spec: {volumeMode: Filesystem}' 'spec: {volumeName: b}' 'spec: {resources: {requests: {storage: 1Gi}}}'
  updates v1 PersistentVolume 'spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}' \
    'spec: {hostPath: {path: /b}}' 'spec: {capacity: {storage: 2Gi}}'
  updates v1 Secret 'stringData: {a: a}' 'type: example.com/b' 'type: Opaque' 'stringData: {a: b}'
  updates v1 ConfigMap 'immutable: true, data: {a: a}' 'data: {a: b}' 'immutable: false' 'metadata: {labels: {a: a}}'
  updates v1 ResourceQuota 'spec: {hard: {pods: "1"}}' 'spec: {scopes: [BestEffort]}' 'spec: {hard: {pods: "2"}}'
  updates rbac.authorization.k8s.io/v1 RoleBinding 'roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}' \
    'roleRef: {name: b}' 'roleRef: {kind: ClusterRole}' 'subjects: [{kind: ServiceAccount, name: a}]'
  updates storage.k8s.io/v1 StorageClass 'provisioner: a' 'provisioner: b' 'parameters: {a: a}' 'reclaimPolicy: Retain' \
    'reclaimPolicy: Delete' 'volumeBindingMode: WaitForFirstConsumer' 'allowVolumeExpansion: true'
  updates storage.k8s.io/v1 CSIDriver 'spec: {}' 'spec: {attachRequired: false}' 'spec: {attachRequired: true}' \
    'spec: {volumeLifecycleModes: [Ephemeral]}' 'spec: {volumeLifecycleModes: [Persistent]}'
  updates scheduling.k8s.io/v1 PriorityClass 'value: 1' 'value: 2' 'preemptionPolicy: Never' 'description: b'
  updates networking.k8s.io/v1 IngressClass 'spec: {controller: example.com/a}' 'spec: {controller: example.com/b}'
  updates node.k8s.io/v1 RuntimeClass 'handler: a' 'handler: b'
  updates discovery.k8s.io/v1 EndpointSlice 'addressType: IPv4, endpoints: []' 'addressType: IPv6'
  name=gears.risks.example updates apiextensions.k8s.io/v1 CustomResourceDefinition \
    'spec: {group: risks.example, scope: Namespaced, names: {kind: Gear, plural: gears},
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}' \
    'spec: {scope: Cluster}' 'spec: {names: {shortNames: [gr]}}'
}
