apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: default
  labels: {app: web, example.com/tier: front}
  annotations:
    Example.com/Note: any text
    container.apparmor.security.beta.kubernetes.io/setup: runtime/default
    controller.kubernetes.io/pod-deletion-cost: "5"
  finalizers: [example.com/hold]
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: "1", controller: true}]
spec:
  restartPolicy: OnFailure
  activeDeadlineSeconds: 60
  terminationGracePeriodSeconds: 20
  serviceAccountName: web
  hostname: web
  subdomain: shop
  hostAliases: [{ip: 192.0.2.1, hostnames: [db.example.com]}]
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.53], searches: [example.com.], options: [{name: ndots, value: "2"}]}
  readinessGates: [{conditionType: example.com/ready}]
  imagePullSecrets: [{name: registry}]
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
  initContainers:
    - {name: setup, image: setup}
    - {name: proxy, image: proxy, restartPolicy: Always, readinessProbe: {grpc: {port: 9000}}}
  containers:
    - name: web
      image: web
      imagePullPolicy: IfNotPresent
      terminationMessagePolicy: File
      ports: [{name: http, containerPort: 80, hostPort: 8080}, {name: dns, containerPort: 53, protocol: UDP}]
      env:
        - {name: MODE, value: fast}
        - {name: NODE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
        - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
        - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: web, key: token}}}
      envFrom: [{prefix: WEB_, configMapRef: {name: web}}]
      resources:
        requests: {cpu: 100m, memory: 64Mi, example.com/gpu: 1}
        limits: {cpu: 0.1, memory: 1Gi, example.com/gpu: 1, hugepages-2Mi: 4Mi}
        claims: [{name: gpu}]
      resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]
      livenessProbe: {httpGet: {port: http, scheme: HTTPS, httpHeaders: [{name: X-Probe, value: "1"}]}, periodSeconds: 5}
      readinessProbe: {tcpSocket: {port: 80}, successThreshold: 2}
      startupProbe: {exec: {command: ["true"]}, terminationGracePeriodSeconds: 5}
      lifecycle: {preStop: {sleep: {seconds: 10}}}
mistakes:
  - [/metadata/name, Web, invalid-name]
  - [/metadata/name, null, missing-field]
  - [/metadata/namespace, a.b, invalid-name]
  - [/metadata/labels/app, "a b", invalid-label]
  - [/metadata/labels/a~1b~1c, x, invalid-label]
  - [/metadata/labels/app, 1, wrong-type]
  - [/metadata/annotations/container.apparmor.security.beta.kubernetes.io~1other, unconfined, unknown-reference]
  - [/metadata/finalizers/0, hold, invalid-name]
  - [/metadata/ownerReferences/0/uid, "", missing-field]
  - [/spec/container, [], unknown-field]
  - [/spec/containers, [], missing-field]
  - [/spec/restartPolicy, never, invalid-choice]
  - [/spec/dnsConfig, null, missing-field]
  - [/spec/hostAliases/0/ip, db, invalid-format]
  - [/spec/hostNetwork, true, conflicting-fields]
  - [/spec/resourceClaims/0/name, other, unknown-reference]
  - [/spec/initContainers/0/name, web, duplicate-item]
  - [/spec/initContainers/1/restartPolicy, null, conflicting-fields]
  - [/spec/containers/0/image, "web ", invalid-format]
  - [/spec/containers/0/ports/0/containerPort, "80", wrong-type]
  - [/spec/containers/0/ports/0/containerPort, 65536, out-of-range]
  - [/spec/containers/0/ports/0/name, a-name-too-long-for-a-port, invalid-name]
  - [/spec/containers/0/ports/1/name, http, duplicate-item]
  - [/spec/containers/0/env/0/value, true, wrong-type]
  - [/spec/containers/0/env/1/value, x, conflicting-fields]
  - [/spec/containers/0/env/1/valueFrom/fieldRef/fieldPath, spec.node, invalid-choice]
  - [/spec/containers/0/env/3/valueFrom/resourceFieldRef/divisor, 2Mi, invalid-choice]
  - [/spec/containers/0/resources/requests/memory, 64MB, invalid-format]
  - [/spec/containers/0/resources/requests/cpu, 101m, conflicting-fields]
  - [/spec/containers/0/resources/requests/gpu, 1, invalid-name]
  - [/spec/containers/0/resources/limits/example.com~1gpu, 2, conflicting-fields]
  - [/spec/containers/0/livenessProbe/httpGet/port, "80", invalid-name]
  - [/spec/containers/0/livenessProbe/successThreshold, 2, out-of-range]
  - [/spec/containers/0/readinessProbe/tcpSocket, null, missing-field]
  - [/spec/containers/0/lifecycle/preStop/sleep/seconds, 21, conflicting-fields]
---
apiVersion: v1
kind: Pod
metadata: {name: volumes, namespace: default}
spec:
  serviceAccountName: web
  containers:
    - name: web
      image: web
      volumeMounts:
        - {name: settings, mountPath: /etc/web, subPath: web.conf, readOnly: true, recursiveReadOnly: IfPossible}
        - {name: host, mountPath: /host, mountPropagation: HostToContainer}
      volumeDevices: [{name: data, devicePath: /dev/data}]
  volumes:
    - {name: settings, configMap: {name: web, defaultMode: 0644, items: [{key: web.conf, path: web.conf, mode: 0400}]}}
    - {name: host, hostPath: {path: /var/log, type: Directory}}
    - {name: data, persistentVolumeClaim: {claimName: data}}
    - {name: keys, secret: {secretName: web}}
    - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
    - {name: shared, nfs: {server: files.example.com, path: /shared}}
    - {name: store, csi: {driver: store.example.com, nodePublishSecretRef: {name: store}}}
    - name: facts
      projected:
        sources:
          - serviceAccountToken: {path: token, expirationSeconds: 600}
          - secret: {name: web, items: [{key: token, path: secret}]}
          - downwardAPI:
              items:
                - {path: labels, fieldRef: {fieldPath: metadata.labels}}
                - {path: cpu, resourceFieldRef: {containerName: web, resource: limits.cpu, divisor: 1m}}
    - name: cache
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {app: web}}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - {name: target, iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0}}
    - {name: fibre, fc: {targetWWNs: ["500a0982991b8dc5"], lun: 2}}
    - {name: block, rbd: {monitors: ["192.0.2.1:6789"], image: web}}
    - {name: disk, awsElasticBlockStore: {volumeID: vol-1, partition: 1}}
    - {name: files, azureFile: {secretName: web, shareName: web}}
    - {name: plain}
mistakes:
  - [/spec/containers/0/volumeMounts/0/name, setting, unknown-reference]
  - [/spec/containers/0/volumeMounts/0/subPath, ../web.conf, invalid-format]
  - [/spec/containers/0/volumeMounts/1/mountPath, /etc/web, duplicate-item]
  - [/spec/containers/0/volumeMounts/1/mountPropagation, Bidirectional, conflicting-fields]
  - [/spec/containers/0/volumeDevices/0/name, keys, conflicting-fields]
  - [/spec/volumes/0/configMap/defaultMode, 644, out-of-range]
  - [/spec/volumes/0/emptyDir, {}, conflicting-fields]
  - [/spec/volumes/3/secret, {name: web}, unknown-field]
  - [/spec/volumes/4/name, keys, duplicate-item]
  - [/spec/volumes/5/nfs/path, shared, invalid-format]
  - [/spec/volumes/7/projected/sources/0/serviceAccountToken/expirationSeconds, 599, out-of-range]
  - [/spec/volumes/7/projected/sources/1/secret/items/0/path, labels, duplicate-item]
  - [/spec/volumes/8/ephemeral/volumeClaimTemplate/spec/resources, {}, missing-field]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: placed, namespace: default}
template:
  metadata: {labels: {app: web}}
  spec:
    os: {name: linux}
    nodeSelector: {kubernetes.io/os: linux}
    priorityClassName: high
    runtimeClassName: sandbox
    schedulingGates: [{name: example.com/quota}]
    resources: {requests: {cpu: 1}, limits: {cpu: 2}}
    tolerations:
      - {operator: Exists}
      - {key: spot, value: "yes", effect: NoExecute, tolerationSeconds: 60}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{key: zone, operator: In, values: [a]}, {key: cores, operator: Gt, values: ["4"]}]
              matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, preference: {matchExpressions: [{key: disk, operator: In, values: [fast]}]}}
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm: {topologyKey: zone, namespaces: [shop], labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [hash]}
    topologySpreadConstraints:
      - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
    securityContext:
      runAsUser: 1000
      fsGroup: 1000
      fsGroupChangePolicy: OnRootMismatch
      supplementalGroups: [5]
      sysctls: [{name: net.core.somaxconn, value: "1024"}]
      seccompProfile: {type: Localhost, localhostProfile: profiles/web.json}
    containers:
      - name: web
        image: web
        resources: {requests: {cpu: 500m}, limits: {cpu: 1}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, appArmorProfile: {type: RuntimeDefault}}
mistakes:
  - [/template/spec/os/name, windows, conflicting-fields]
  - [/template/spec/resources/requests/cpu, 100m, conflicting-fields]
  - [/template/spec/tolerations/0/operator, Equal, conflicting-fields]
  - [/template/spec/tolerations/1/effect, NoSchedule, conflicting-fields]
  - [/template/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution, {}, missing-field]
  - [/template/spec/affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution/0/weight, 0, out-of-range]
  - [/template/spec/topologySpreadConstraints/0/whenUnsatisfiable, ScheduleAnyway, conflicting-fields]
  - [/template/spec/securityContext/runAsUser, -1, out-of-range]
  - [/template/spec/securityContext/seccompProfile/type, RuntimeDefault, conflicting-fields]
  - [/template/spec/containers/0/securityContext/privileged, true, conflicting-fields]
