kinds:
- &task
  group: tekton.dev
  kind: Task
  containers: [spec.stepTemplate, "spec.{steps,sidecars}[]"]
  volumes: ["spec.**.volumes[]"] # also those of a run's pod template
  containerDefaults: [{key: steps, from: stepTemplate}]
  lookAlikes: [spec.**.params] # these name build outputs and bundles, which are not run
- {group: tekton.dev, kind: StepAction, image: spec.image, lookAlikes: [spec.params]}
- &pipeline
  <<: *task
  kind: Pipeline
  containers: [spec.**.taskSpec.stepTemplate, "spec.**.taskSpec.{steps,sidecars}[]"]
- &run
  <<: *pipeline
  kind: TaskRun
  tolerations: spec.podTemplate.tolerations
  nodeSelector: spec.podTemplate.nodeSelector
  imagePullSecrets: spec.podTemplate.imagePullSecrets
  serviceAccountName: spec.serviceAccountName
  defaults:
  - {kind: ConfigMap, name: config-defaults, at: "data.default-pod-template[doc=0]"}
  immutable: {why: "a run that has started cannot be changed: create a new one"}
- <<: *run
  kind: PipelineRun
  versions: [v1]
  tolerations: spec.taskRunTemplate.podTemplate.tolerations
  nodeSelector: spec.taskRunTemplate.podTemplate.nodeSelector
  imagePullSecrets: spec.taskRunTemplate.podTemplate.imagePullSecrets
  serviceAccountName: spec.taskRunTemplate.serviceAccountName
  parts:
  - name: taskRun
    at: ["spec.taskRunSpecs[]"]
    tolerations: podTemplate.tolerations
    nodeSelector: podTemplate.nodeSelector
    imagePullSecrets: podTemplate.imagePullSecrets
    serviceAccountName: serviceAccountName
    fallback: true
- <<: *run
  kind: PipelineRun
  versions: [v1beta1]
  parts:
  - name: taskRun
    at: ["spec.taskRunSpecs[]"]
    tolerations: taskPodTemplate.tolerations
    nodeSelector: taskPodTemplate.nodeSelector
    imagePullSecrets: taskPodTemplate.imagePullSecrets
    serviceAccountName: taskServiceAccountName
    fallback: true

embedded:
- arg: -entrypoint-image
- arg: -nop-image
- arg: -sidecarlogresults-image
- arg: -workingdirinit-image
- arg: -shell-image
- arg: -shell-image-win
