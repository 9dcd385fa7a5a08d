resources: [map.yaml, sealed.yaml]
secretGenerator:
- {name: generated, literals: [word=planted-in-a-generator]}
