# Installed from the plain chart, each component is a workload.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubearmor-relay
spec:
  selector:
    matchLabels: {kubearmor-app: kubearmor-relay}
  template:
    metadata:
      labels: {kubearmor-app: kubearmor-relay}
    spec:
      containers:
        - name: relay
          image: kubearmor/kubearmor-relay-server:v1.7.4
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubearmor-controller
spec:
  selector:
    matchLabels: {kubearmor-app: kubearmor-controller}
  template:
    metadata:
      labels: {kubearmor-app: kubearmor-controller}
    spec:
      containers:
        - name: manager
          image: kubearmor/kubearmor-controller:v1.7.4
