apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.parts.example}
spec:
  group: parts.example
  scope: Namespaced
  names: {kind: Gear, plural: gears}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations:
        - rule: "self.n + 1 < 9 / self.n && -self.n % 2 != 0 ? true : self.l[0] in [1, 2]"
        - rule: "self.l.all(x, x > 0) && self.l.isSorted() && self.l.sum() > self.l.min()"
        - rule: "quantity(self.q).compareTo(quantity('1.5e3')) > 0 && quantity('1Ki').asInteger() > 0"
        - rule: "self.d + duration('1h') > duration('1m') && self.t - self.d < timestamp('2100-01-01T00:00:00Z')"
        - {rule: "url(self.u).getPort() == '' || self.u.substring(1, 3).matches('^a+$')", messageExpression: "'%s'.format([self.u])"}
        - {rule: "cidr('10.0.0.0/8').containsIP(ip('10.0.0.1')) && self.u.find('[a-z]+').split('t').size() > 1", fieldPath: .u}
        properties:
          "n": {type: integer, format: int32, minimum: 1, multipleOf: 2, default: 2}
          l: {type: array, items: {type: integer}, maxItems: 3, x-kubernetes-list-type: set}
          q: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
          d: {type: string, format: duration}
          t: {type: string, format: date-time}
          u: {type: string, format: uri, pattern: '^h'}
---
{apiVersion: parts.example/v1, kind: Gear, metadata: {name: a}, l: [1, 2], q: 2Gi, d: 90s, t: "2024-01-01T00:00:00Z", u: "https://a.example"}
