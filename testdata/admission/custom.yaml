apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.parts.example}
spec:
  group: parts.example
  scope: Namespaced
  names: {kind: Gear, plural: gears, shortNames: [gr]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: [{name: Teeth, type: integer, jsonPath: .spec.teeth}]
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations: [{rule: "!self.metadata.name.endsWith('-old')"}]
          properties:
            status: {type: object, properties: {ready: {type: boolean}}}
            spec:
              type: object
              required: [teeth, most]
              oneOf: [{required: [url]}, {required: [path]}]
              x-kubernetes-validations:
                - {rule: "self.teeth <= self.most", message: teeth is above most}
                - {rule: "self.teeth == oldSelf.teeth"}
                - {rule: "self.max__dash__age > duration('1m') && self.since < timestamp('2100-01-01T00:00:00Z')"}
                - {rule: "!has(self.__namespace__) || self.__namespace__.matches('^[a-z]+$')"}
              properties:
                teeth: {type: integer, format: int32, minimum: 3}
                most: {type: integer, default: 40}
                ratio: {type: number, minimum: 0, exclusiveMinimum: true, x-kubernetes-validations: [{rule: "self * 2.0 < 9.0"}]}
                metal: {type: string, enum: [Brass, Steel], default: Steel}
                code: {type: string, pattern: '^\d+$', maxLength: 4}
                note: {type: string, nullable: true}
                namespace: {type: string}
                path: {type: string}
                url: {type: string, maxLength: 99, x-kubernetes-validations: [{rule: "isURL(self) && url(self).getScheme() == 'https'"}]}
                max-age: {type: string, format: duration}
                since: {type: string, format: date-time}
                address: {type: string, format: ipv4}
                range: {type: string, maxLength: 43, x-kubernetes-validations: [{rule: "cidr(self).prefixLength() >= 8"}]}
                size:
                  x-kubernetes-int-or-string: true
                  anyOf: [{type: integer}, {type: string}]
                  x-kubernetes-validations: [{rule: "type(self) == int || quantity(self).isLessThan(quantity('1Gi'))"}]
                steps: {type: array, maxItems: 9, items: {type: integer}, x-kubernetes-validations: [{rule: "self.isSorted() && self.sum() < 99"}]}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                labels: {type: object, maxProperties: 2, additionalProperties: {type: string}}
                values: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {count: {type: integer}}}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties: {port: {type: integer}, protocol: {type: string, default: TCP}}
mistakes:
  - [/metadata/name, gear.parts.example, conflicting-fields]
  - [/spec/versions/0/storage, false, conflicting-fields]
  - [/spec/versions/0/schema, null, missing-field]
  - [/spec/versions/0/schema/openAPIV3Schema/properties/status/type, null, missing-field]
  - [/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/ready/default, "no", conflicting-fields]
  - [/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/tags/uniqueItems, true, invalid-definition]
  - [/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/code/pattern, "(?!a)", invalid-definition]
---
apiVersion: parts.example/v1
kind: Gear
metadata: {name: small, namespace: default}
spec:
  teeth: 12
  ratio: 2
  metal: null
  code: "12"
  note: null
  namespace: shop
  url: https://example.com/gear
  max-age: 1h
  since: "2025-01-31T12:00:00+01:00"
  address: 192.0.2.1
  range: 10.0.0.0/8
  size: 10Mi
  steps: [1, 2]
  tags: [a, b]
  labels: {a: b}
  values: {count: 1, any: {thing: [1]}}
  template: {apiVersion: v1, kind: ConfigMap, metadata: {name: gear}, data: {a: b}}
  ports: [{port: 80}, {port: 80, protocol: UDP}]
status: {ready: not a boolean}
mistakes:
  - [/apiVersion, parts.example/v2, unserved-api]
  - [/metadata/name, small-old, cel-rule]
  - [/metadata/label, {}, unknown-field]
  - [/status/other, 1, unknown-field]
  - [/spec/teth, 1, unknown-field]
  - [/spec/teeth, null, missing-field]
  - [/spec/teeth, "12", wrong-type]
  - [/spec/teeth, 2, out-of-range]
  - [/spec/teeth, 41, cel-rule]
  - [/spec/ratio, 0, out-of-range]
  - [/spec/ratio, 5, cel-rule]
  - [/spec/metal, steel, invalid-choice]
  - [/spec/code, 1a, invalid-format]
  - [/spec/code, "12345", out-of-range]
  - [/spec/namespace, a-b, cel-rule]
  - [/spec/path, /gear, conflicting-fields]
  - [/spec/url, "http://example.com", cel-rule]
  - [/spec/max-age, soon, invalid-format]
  - [/spec/max-age, 30s, cel-rule]
  - [/spec/max-age, null, cel-rule]
  - [/spec/since, "2200-01-01T00:00:00Z", cel-rule]
  - [/spec/address, "::1", invalid-format]
  - [/spec/range, 0.0.0.0/0, cel-rule]
  - [/spec/size, 2Gi, cel-rule]
  - [/spec/size, true, wrong-type]
  - [/spec/steps/0, 3, cel-rule]
  - [/spec/tags/1, a, duplicate-item]
  - [/spec/labels/a, 1, wrong-type]
  - [/spec/values/count, one, wrong-type]
  - [/spec/template/kind, null, missing-field]
  - [/spec/ports/1/protocol, TCP, duplicate-item]
