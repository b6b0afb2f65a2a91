apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example.com/acme/fleet
        revision: main
        directories:
          - path: envs/*
  template:
    metadata:
      name: shop-{{.path.basename}}
    spec:
      project: default
      source:
        repoURL: https://git.example.com/acme/fleet
        targetRevision: main
        path: "{{.path.path}}"
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{.path.basename}}"
