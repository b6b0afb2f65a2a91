# No webhook is asked about kube-system or berth's own namespace, so a controller
# that is down can always be brought back.
#
# The controller fills in each caBundle, and a secret path. Leave both out, so that
# applying this file again keeps them.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: berth-controller
webhooks:
  # While the controller is down, these workloads are deployed as they are written.
  - name: workloads.berth.fn
    failurePolicy: Ignore
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded # A later webhook may add a container.
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: berth-system, name: berth-controller}
    namespaceSelector: &namespaces
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, berth-system]}
    rules: &rules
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
    matchConditions:
      # berth would leave the requests that these two exclude as they are. So pods are
      # still created, workloads scaled and finalizers removed while it is down.
      - &unowned
        name: no-controller-owns-it
        expression: "!object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false))"
      - &changed
        name: spec-or-refresh-is-new
        expression: >-
          oldObject == null ||
          object.metadata.?annotations[?'berth.fn/refresh'] != oldObject.metadata.?annotations[?'berth.fn/refresh'] ||
          (request.kind.group in ['apps', 'batch'] ?
          object.spec.?jobTemplate.orValue(object).spec.template.spec != oldObject.spec.?jobTemplate.orValue(oldObject).spec.template.spec :
          object.spec != oldObject.spec)
      # This is the opposite of the next webhook's last condition, so that a request
      # costs one call. A custom resource that is added to the rules above always matches.
      - name: neither-marked-nor-pinned
        expression: >-
          !(request.kind.group in ['', 'apps', 'batch']) ||
          [object.metadata.?labels, object.metadata.?annotations].exists(m, m[?'berth.fn/enabled'].orValue('') == 'false') ||
          !([object.metadata.?labels, object.metadata.?annotations].exists(m, m[?'berth.fn/enabled'].orValue('') == 'true') ||
          oldObject != null && oldObject.metadata.?annotations[?'berth.fn/applied'].hasValue())

  # These would lose their pins, so while the controller is down they are refused.
  - name: pinned.berth.fn
    failurePolicy: Fail
    timeoutSeconds: 10
    reinvocationPolicy: IfNeeded
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: berth-system, name: berth-controller}
    namespaceSelector: *namespaces
    rules: *rules
    matchConditions:
      - *unowned
      - *changed
      - name: marked-or-pinned
        expression: >-
          ![object.metadata.?labels, object.metadata.?annotations].exists(m, m[?'berth.fn/enabled'].orValue('') == 'false') &&
          ([object.metadata.?labels, object.metadata.?annotations].exists(m, m[?'berth.fn/enabled'].orValue('') == 'true') ||
          oldObject != null && oldObject.metadata.?annotations[?'berth.fn/applied'].hasValue())
