# This webhook changes nothing. It comes last, so that it sees the digests that the
# others have written. The controller refuses to start if it is made any narrower.
- op: add
  path: /webhooks/-
  value:
    name: verify.berth.fn
    failurePolicy: Fail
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
      - operations: [CREATE, UPDATE]
        apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets, daemonsets, replicasets]
      - operations: [CREATE, UPDATE]
        apiGroups: [batch]
        apiVersions: [v1]
        resources: [jobs, cronjobs]
      - operations: [CREATE, UPDATE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [pods, pods/ephemeralcontainers, replicationcontrollers]
    matchConditions:
      # They only copy templates that have been verified. Anybody can write an owner
      # reference, but the API server vouches for the user's name.
      - name: not-one-of-kubernetes-controllers
        expression: >-
          request.userInfo.username != 'system:kube-controller-manager' &&
          !['deployment', 'replicaset', 'replication', 'statefulset', 'daemon-set', 'job', 'cronjob']
          .exists(c, request.userInfo.username == 'system:serviceaccount:kube-system:' + c + '-controller')
      - name: spec-is-new
        expression: >-
          oldObject == null ||
          (request.kind.group in ['apps', 'batch'] ?
          object.spec.?jobTemplate.orValue(object).spec.template.spec != oldObject.spec.?jobTemplate.orValue(oldObject).spec.template.spec :
          object.spec != oldObject.spec)
