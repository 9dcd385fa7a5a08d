apiVersion: v1
kind: ConfigMap
metadata: {generateName: web-, namespace: default}
data: {web.conf: text}
binaryData: {logo.png: aGk=}
mistakes:
  - [/metadata/generateName, Web-, invalid-name]
  - [/data/a~1b, text, invalid-name]
  - [/data/port, 80, wrong-type]
  - [/data/logo.png, text, duplicate-item]
---
apiVersion: v1
kind: Secret
metadata: {name: registry, namespace: default}
type: kubernetes.io/dockerconfigjson
data: {.dockerconfigjson: e30=}
stringData: {username: web}
mistakes:
  - [/type, kubernetes.io/tls, missing-field]
  - [/data/.dockerconfigjson, aGk=, invalid-format]
  - [/data/password, not base64, invalid-format]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: default}
spec:
  accessModes: [ReadWriteOnce, ReadOnlyMany]
  storageClassName: fast
  volumeMode: Block
  selector: {matchLabels: {disk: fast}}
  resources: {requests: {storage: 1Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
mistakes:
  - [/spec/accessModes/0, ReadWriteOncePod, conflicting-fields]
  - [/spec/resources/requests/storage, 0, out-of-range]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  persistentVolumeReclaimPolicy: Retain
  local: {path: /mnt/disk}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]}]}}
mistakes:
  - [/spec/nodeAffinity, null, missing-field]
  - [/spec/local, null, missing-field]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: remote}
spec:
  accessModes: [ReadWriteMany]
  capacity: {storage: 1Gi}
  csi: {driver: store.example.com, volumeHandle: "1", nodePublishSecretRef: {name: store, namespace: default}}
mistakes:
  - [/spec/csi/volumeHandle, "", missing-field]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: store.example.com
parameters: {type: ssd}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
mistakes:
  - [/reclaimPolicy, Recycle, invalid-choice]
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: gold}
driverName: store.example.com
parameters: {iops: "500"}
mistakes:
  - [/parameters, {}, missing-field]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: store.example.com}
spec: {fsGroupPolicy: File, volumeLifecycleModes: [Persistent], tokenRequests: [{audience: store, expirationSeconds: 600}]}
mistakes:
  - [/spec/volumeLifecycleModes/0, Inline, invalid-choice]
