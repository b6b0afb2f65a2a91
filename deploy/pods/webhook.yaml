# It goes before the webhook of deploy/verify, whichever component is listed first.
- op: add
  path: /webhooks/2
  value:
    name: pods.berth.fn
    failurePolicy: Ignore # Under Fail, an outage would stop every new pod in the cluster.
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: berth-system, name: berth-controller}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, berth-system]}
    rules:
      - operations: [CREATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
    matchConditions:
      - name: a-controller-owns-it
        expression: object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false))
