resources: [web.yaml]
transformers:
- berth.gen.yaml
