apiVersion: v1
kind: Service
metadata: {name: web, namespace: default}
spec:
  type: LoadBalancer
  selector: {app: web}
  ports:
    - {name: http, port: 80, targetPort: http, appProtocol: http}
    - {name: quic, port: 80, targetPort: 8080, protocol: UDP}
  externalIPs: [192.0.2.1]
  externalTrafficPolicy: Local
  internalTrafficPolicy: Cluster
  loadBalancerClass: example.com/balancer
  loadBalancerSourceRanges: [192.0.2.0/24]
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
  trafficDistribution: PreferClose
  ipFamilyPolicy: PreferDualStack
mistakes:
  - [/metadata/name, 1web, invalid-name]
  - [/spec/type, ClusterIP, conflicting-fields]
  - [/spec/clusterIP, None, conflicting-fields]
  - [/spec/ports, [], missing-field]
  - [/spec/ports/0/name, null, missing-field]
  - [/spec/ports/1/protocol, TCP, duplicate-item]
  - [/spec/externalIPs/0, 127.0.0.1, invalid-format]
  - [/spec/loadBalancerSourceRanges/0, 192.0.2.1, invalid-format]
---
apiVersion: v1
kind: Service
metadata: {name: headless, namespace: default}
spec: {clusterIP: None, selector: {app: db}, ports: [{port: 5432}]}
mistakes:
  - [/spec/clusterIP, none, invalid-format]
  - [/spec/ports/0/nodePort, 30000, conflicting-fields]
---
apiVersion: v1
kind: Service
metadata: {name: outside, namespace: default}
spec: {type: ExternalName, externalName: db.example.com.}
mistakes:
  - [/spec/externalName, "https://db.example.com", invalid-name]
---
apiVersion: v1
kind: Endpoints
metadata: {name: db, namespace: default}
subsets: [{addresses: [{ip: 192.0.2.1, hostname: db}], ports: [{name: sql, port: 5432}]}]
mistakes:
  - [/subsets/0/addresses/0/ip, db.example.com, invalid-format]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: db, namespace: default}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1], hostname: db, hints: {forZones: [{name: a}]}}]
ports: [{name: sql, port: 5432}]
mistakes:
  - [/addressType, IPv6, conflicting-fields]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: default}
spec:
  ingressClassName: public
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: pages}}
  tls: [{hosts: ["*.example.com"], secretName: web}]
  rules:
    - host: www.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {pathType: ImplementationSpecific, backend: {service: {name: web, port: {name: http}}}}
mistakes:
  - [/metadata/annotations, {kubernetes.io/ingress.class: private}, conflicting-fields]
  - [/spec/rules/0/host, 192.0.2.1, invalid-format]
  - [/spec/rules/0/http/paths/0/path, api, invalid-format]
  - [/spec/rules/0/http/paths/0/pathType, null, missing-field]
  - [/spec/rules/0/http/paths/0/backend/service/port/name, http, conflicting-fields]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: public}
spec:
  controller: example.com/ingress
  parameters: {apiGroup: example.com, kind: Settings, name: public, scope: Namespace, namespace: default}
mistakes:
  - [/spec/controller, ingress, invalid-name]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web, namespace: default}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress: [{from: [{podSelector: {matchLabels: {app: proxy}}, namespaceSelector: {}}], ports: [{port: http}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}], ports: [{protocol: UDP, port: 50, endPort: 60}]}]
mistakes:
  - [/spec/ingress/0/from/0, {}, missing-field]
  - [/spec/egress/0/to/0/ipBlock/except/0, 192.0.2.0/24, conflicting-fields]
  - [/spec/egress/0/ports/0/endPort, 40, conflicting-fields]
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: more}
spec: {cidrs: [10.1.0.0/24]}
mistakes:
  - [/spec/cidrs/0, 10.1.0.0, invalid-format]
