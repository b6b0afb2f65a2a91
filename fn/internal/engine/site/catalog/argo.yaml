kinds:
- group: argoproj.io
  kind: Rollout
  podSpecs: [spec.template.spec]
  replicas: spec.replicas
  withhold:
  - when: spec.workloadRef
    why: "a Rollout with workloadRef must have no template: select the workload that it refers to"
- {group: argoproj.io, kind: Experiment, podSpecs: ["spec.templates[].template.spec"]}
- {group: argoproj.io, kind: AnalysisTemplate, podSpecs: &analysis ["spec.metrics[].provider.job.spec.template.spec"]}
- {group: argoproj.io, kind: ClusterAnalysisTemplate, podSpecs: *analysis}
- {group: argoproj.io, kind: AnalysisRun, podSpecs: *analysis}

- &workflow
  group: argoproj.io
  kind: Workflow
  containers: ["spec.executorPlugins[].spec.sidecar.container"]
  volumes: ["spec.volumes[]"]
  tolerations: spec.tolerations
  nodeSelector: spec.nodeSelector
  imagePullSecrets: spec.imagePullSecrets
  serviceAccountName: spec.serviceAccountName
  containerDefaults:
  - {key: container, from: templateDefaults.container}
  - {key: script, from: templateDefaults.script}
  defaults:
  - {kind: WorkflowTemplate, nameAt: spec.workflowTemplateRef.name, at: spec}
  - {kind: ClusterWorkflowTemplate, nameAt: spec.workflowTemplateRef.name, at: spec}
  - &controller {kind: ConfigMap, name: workflow-controller-configmap, at: "data.workflowDefaults[doc=0].spec"}
  parts:
  - &template
    at: [spec.templateDefaults, "spec.templates[]", "spec.templates[].**.inline"]
    containers: ["{container,script}", "{initContainers,sidecars}[]", "containerSet.containers[]"]
    volumes: ["volumes[]"]
    tolerations: tolerations
    nodeSelector: nodeSelector
    serviceAccountName: serviceAccountName
    fallback: true
    calls: ["steps[][].template", "dag.tasks[].template"]
- {<<: *workflow, kind: WorkflowTemplate}
- {<<: *workflow, kind: ClusterWorkflowTemplate}
- <<: *workflow
  kind: CronWorkflow
  containers: ["spec.workflowSpec.executorPlugins[].spec.sidecar.container"]
  volumes: ["spec.workflowSpec.volumes[]"]
  tolerations: spec.workflowSpec.tolerations
  nodeSelector: spec.workflowSpec.nodeSelector
  imagePullSecrets: spec.workflowSpec.imagePullSecrets
  serviceAccountName: spec.workflowSpec.serviceAccountName
  defaults:
  - {kind: WorkflowTemplate, nameAt: spec.workflowSpec.workflowTemplateRef.name, at: spec}
  - {kind: ClusterWorkflowTemplate, nameAt: spec.workflowSpec.workflowTemplateRef.name, at: spec}
  - *controller
  parts:
  - <<: *template
    at: [spec.workflowSpec.templateDefaults, "spec.workflowSpec.templates[]", "spec.workflowSpec.templates[].**.inline"]

embedded:
- arg: --executor-image
- {path: spec.**.resource.manifest, select: {group: argoproj\.io, kind: .*Workflow.*}}

operators:
- match: "*/argoproj/workflow-controller"
  unlessArg: --executor-image
  implicit: "the controller adds an executor image of its own choice to every workflow pod: name one with --executor-image, and berth pins it"

handedOn:
- &chart
  select: {group: argoproj\.io, kind: Application|ApplicationSet}
  from: [spec.source, "spec.sources[]", spec.sourceHydrator.drySource, spec.template.spec.source, "spec.template.spec.sources[]", spec.template.spec.sourceHydrator.drySource]
  at: chart
  holds: chart
  cause: ApplicationChart
  why: "Argo CD renders this chart, which berth sees only in a repository: run berth with -R and charts.render: true, or excuse it in the policy's ignore"
- <<: *chart
  at: helm.{values,valuesObject,parameters}
  holds: values
  cause: ApplicationValues
  why: "Argo CD gives it to a chart, which berth sees only in a repository: run berth with -R and charts.render: true, or excuse it in the policy's ignore"
- <<: *chart
  at: kustomize.images[]
  holds: image
  cause: SetByDeployer
  why: "Argo CD sets it over what the source has: move it to the images of the kustomization, or add a digest here"
