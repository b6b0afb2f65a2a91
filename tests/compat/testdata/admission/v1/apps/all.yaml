apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop}
spec: {template: {spec: {containers: [{name: main, image: "busybox:1"}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dev, annotations: {berth.fn/enabled: "false"}}
spec: {template: {spec: {containers: [{name: main, image: "busybox:1"}]}}}
