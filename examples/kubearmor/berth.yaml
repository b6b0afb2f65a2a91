apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: kubearmor
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  components:
    # Optional, because a cluster has either the chart or the operator.
    - name: chart-relay
      select: {kind: Deployment, name: kubearmor-relay}
      optional: true
      tolerations: &security
        - {key: dedicated, value: security, effect: NoSchedule}
    - name: chart-controller
      select: {kind: Deployment, name: kubearmor-controller}
      optional: true
      tolerations: &system
        - {key: CriticalAddonsOnly, operator: Exists}
    - name: operator-relay
      select: {kind: KubeArmorConfig, part: relay}
      optional: true
      tolerations: *security
    - name: operator-controller
      select: {kind: KubeArmorConfig, part: controller}
      optional: true
      tolerations: *system
