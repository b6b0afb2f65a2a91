apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: clauses}
spec:
  charts: {render: true}
  images:
  - {match: registry.example/fixed, newName: other.example/fixed}
  - {match: registry.example/twin}
  - {match: "*", adopt: true}
  registries:
  - {host: far.example, pullFrom: mirror.example}
  kinds:
  - group: example.com
    kind: Widget
    parts:
    - name: main
      at: [spec]
      tolerations: placement.pods.tolerations
  components:
  - name: widget
    select: {kind: Widget}
    tolerations:
    - {operator: Exists}
