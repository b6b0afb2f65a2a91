apiVersion: v1
kind: ServiceAccount
metadata:
  name: berth-controller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-controller
rules:
  # Pull Secrets are read by name, and never listed. Without this rule, only
  # public images can be looked up.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  # The names of a service account's pull Secrets.
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get]
  # The schedule.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, patch]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, list, patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # The record that a StatefulSet or DaemonSet had in the revision that it is rolled back to.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list]
  # With --pods, the way from a Pod up to its workload.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get]
  # Checking the webhooks, and filling in their secret path and their caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [berth-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-controller}
subjects:
  - {kind: ServiceAccount, name: berth-controller, namespace: berth-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: berth-controller
rules:
  # Its own certificates. --cert-dir needs neither rule.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [berth-controller-tls]
    verbs: [update]
  # --leader-elect. Kubernetes cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [berth-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: berth-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: berth-controller}
subjects:
  - {kind: ServiceAccount, name: berth-controller, namespace: berth-system}
