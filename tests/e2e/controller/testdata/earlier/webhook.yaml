# Neither webhook is asked about kube-system or berth's own namespace, so a
# controller that is down can always be brought back.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: berth-controller
webhooks:
  - name: workloads.berth.fn
    failurePolicy: Ignore # A policy with verify needs Fail: see docs/controller.md.
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded # A later webhook may add a container.
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: berth-system, name: berth-controller, path: /mutate}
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
        resources: [pods, replicationcontrollers]
    # berth would leave the other requests as they are. Without them, pods are still
    # created and finalizers still removed while it is down, even under Fail.
    matchConditions:
      - name: no-controller-owns-it
        expression: "!object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false))"
      - name: spec-or-refresh-is-new
        expression: >-
          oldObject == null || object.spec != oldObject.spec ||
          object.metadata.?annotations[?'berth.fn/refresh'] != oldObject.metadata.?annotations[?'berth.fn/refresh']

  # This one serves --pods, and can be deleted where that is off. Under Fail, an
  # outage would stop every new pod in the cluster.
  - name: pods.berth.fn
    failurePolicy: Ignore
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: berth-system, name: berth-controller, path: /mutate}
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
