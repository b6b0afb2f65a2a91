# +argocd:skip-file-rendering
apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: platform
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  repository:
    urls: [https://git.example.com/acme/fleet]
    branch: main
  charts:
    render: true
  admission:
    path: platform/berth.admission.yaml
  images:
    - match: "*"
  components:
    - name: cache
      select: {kind: Application, name: cache}
      tolerations:
        - {key: dedicated, value: cache, effect: NoSchedule}
  # Only for this example: ask the test registry instead of Docker Hub.
  registries:
    - {host: docker.io, resolveFrom: "127.0.0.1:5055"}
