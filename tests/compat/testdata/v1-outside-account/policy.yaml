apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: platform}
spec:
  imagePullSecrets: [{name: mirror}]
