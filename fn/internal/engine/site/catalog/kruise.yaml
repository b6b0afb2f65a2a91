kinds:
- {group: apps.kruise.io, kind: CloneSet, podSpecs: [spec.template.spec], replicas: spec.replicas}
- {group: apps.kruise.io, kind: StatefulSet, podSpecs: [spec.template.spec], replicas: spec.replicas}
- {group: apps.kruise.io, kind: DaemonSet, podSpecs: [spec.template.spec], everyNode: true}
- {group: apps.kruise.io, kind: BroadcastJob, podSpecs: [spec.template.spec], everyNode: true}
- group: apps.kruise.io
  kind: AdvancedCronJob
  podSpecs: ["spec.template.{jobTemplate,broadcastJobTemplate}.spec.template.spec"]
  immutable:
    when: spec.template.{jobTemplate,broadcastJobTemplate}
    why: "Kruise refuses a changed job template: delete the AdvancedCronJob before applying a changed one"
  parts:
  - name: pull
    at: [spec.template.imageListPullJobTemplate.spec]
    image: images[]
    pullPolicy: imagePullPolicy
    pullSecretNames: pullSecrets
    withhold: &pulling
    - {setting: pullPolicy, value: Never, why: "a pull job knows only Always and IfNotPresent"}
- group: apps.kruise.io
  kind: UnitedDeployment
  podSpecs: ["spec.template.{statefulSetTemplate,advancedStatefulSetTemplate,cloneSetTemplate,deploymentTemplate}.spec.template.spec"]
  replicas: spec.replicas
  parts:
  - at: ["spec.topology.subsets[]"]
    tolerations: patch.spec.tolerations # replaces the template's list, unlike the subset's own
    fallback: true
  - name: patch
    at: ["spec.topology.subsets[].patch.spec.{containers,initContainers}[]"]
    image: image
- group: apps.kruise.io
  kind: SidecarSet
  containers: ["spec.{containers,initContainers}[]"]
  volumes: ["spec.volumes[]"]
  imagePullSecrets: spec.imagePullSecrets
  withhold:
  - &sidecar {setting: tolerations, why: "sidecars join other workloads' pods: select those workloads instead"}
  - {<<: *sidecar, setting: nodeSelector}
  parts:
  - name: hotUpgrade
    at: ["spec.{containers,initContainers}[].upgradeStrategy"]
    image: hotUpgradeEmptyImage
    withhold:
    - setting: images
      why: "Kruise stops upgrading running pods in place once hotUpgradeEmptyImage changes: pin it by hand when the pods may be recreated"
- group: apps.kruise.io
  kind: EphemeralJob
  containers: ["spec.template.ephemeralContainers[]"]
- group: apps.kruise.io
  kind: ImagePullJob
  image: spec.image
  pullPolicy: spec.imagePullPolicy
  pullSecretNames: spec.pullSecrets
  withhold: *pulling
  immutable:
    except: [spec.image, spec.imagePullPolicy]
    why: "Kruise refuses changed pull secrets: delete the ImagePullJob before applying a changed one"
- {group: apps.kruise.io, kind: ImageListPullJob, image: "spec.images[]", pullPolicy: spec.imagePullPolicy, pullSecretNames: spec.pullSecrets, withhold: *pulling}
- group: apps.kruise.io
  kind: WorkloadSpread
  parts:
  - at: ["spec.subsets[]"]
    tolerations: tolerations
  - name: patch
    at: ["spec.subsets[].patch.spec.{containers,initContainers}[]"]
    image: image
