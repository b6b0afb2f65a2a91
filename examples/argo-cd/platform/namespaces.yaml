apiVersion: v1
kind: Namespace
metadata:
  name: cache
---
apiVersion: v1
kind: Namespace
metadata:
  name: production
---
apiVersion: v1
kind: Namespace
metadata:
  name: staging
