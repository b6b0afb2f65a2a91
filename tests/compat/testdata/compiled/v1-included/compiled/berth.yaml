# +argocd:skip-file-rendering
apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: platform
spec:
  images: [{match: "*"}]
  tolerations: [{key: dedicated, operator: Exists}]
