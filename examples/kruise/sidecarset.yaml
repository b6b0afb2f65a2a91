apiVersion: apps.kruise.io/v1alpha1
kind: SidecarSet
metadata:
  name: log-shipper
spec:
  selector:
    matchLabels: {logs: shipped}
  containers:
    - name: shipper
      image: fluent/fluent-bit:latest
