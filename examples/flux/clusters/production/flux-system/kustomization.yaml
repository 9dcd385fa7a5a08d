resources:
- sync.yaml
