kinds:
- kind: Pod
  podSpecs: [spec]
  immutable:
    except: ["spec.{containers,initContainers}[].image", spec.tolerations]
    why: "a live Pod accepts only new container images and more tolerations: delete the Pod before applying a changed one"
- {kind: PodTemplate, podSpecs: [template.spec]}
- {kind: ReplicationController, podSpecs: [spec.template.spec], replicas: spec.replicas}
- {group: apps, kind: ReplicaSet, podSpecs: [spec.template.spec], replicas: spec.replicas}
- {group: apps, kind: Deployment, podSpecs: [spec.template.spec], replicas: spec.replicas}
- {group: apps, kind: StatefulSet, podSpecs: [spec.template.spec], replicas: spec.replicas}
- {group: apps, kind: DaemonSet, podSpecs: [spec.template.spec], everyNode: true}
- group: batch
  kind: Job
  podSpecs: [spec.template.spec]
  replicas: spec.parallelism
  immutable:
    why: "a live Job's template cannot be changed: have its deployer recreate the Job, or delete it before each change"
- group: batch
  kind: CronJob
  podSpecs: [spec.jobTemplate.spec.template.spec]
  replicas: spec.jobTemplate.spec.parallelism
- kind: ConfigMap
  immutable:
    when: immutable
    why: "an immutable ConfigMap cannot be changed: give it a new name or delete it before applying"

embedded:
- env: RELATED_IMAGE_*
