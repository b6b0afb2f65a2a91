kinds:
- &config
  group: apps.openshift.io
  kind: DeploymentConfig
  podSpecs: [spec.template.spec]
  replicas: spec.replicas
  withhold:
  - setting: images
    containersAt: spec.triggers[].imageChangeParams.containerNames[]
    why: "an image change trigger overwrites this image: remove the container from the trigger to pin it"
  parts:
  - {name: strategy, at: [spec.strategy.customParams], image: image}
- {<<: *config, group: ""} # Older Templates have apiVersion: v1.
