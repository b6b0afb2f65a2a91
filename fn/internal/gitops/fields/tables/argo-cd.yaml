group: argoproj.io
kind: Application
spec:
  destination: {name: harmless, namespace: followed, server: harmless}
  # An entry is reported if it covers a field that berth edits.
  ignoreDifferences:
    group: harmless
    jqPathExpressions: followed
    jsonPointers: followed
    kind: harmless
    managedFieldsManagers: harmless
    name: harmless
    namespace: harmless
  info: {name: harmless, value: harmless}
  project: followed
  revisionHistoryLimit: harmless
  source: &source
    chart: followed
    # berth reports each file of jsonnet.
    directory: &directory {disableExtensionFilter: followed, exclude: followed, include: followed, jsonnet: elsewhere, recurse: followed}
    helm: &helm
      apiVersions: followed
      fileParameters: {name: followed, path: followed}
      ignoreMissingValueFiles: followed
      kubeVersion: followed
      namespace: followed
      parameters: {forceString: followed, name: followed, value: followed}
      passCredentials: harmless
      releaseName: followed
      skipCrds: followed
      skipSchemaValidation: harmless
      # Argo CD applies no test either way.
      skipTests: harmless
      valueFiles: followed
      values: followed
      valuesObject: followed
      version: harmless
    kustomize: &kustomize
      apiVersions: followed
      commonAnnotations: followed
      commonAnnotationsEnvsubst: followed
      commonLabels: followed
      components: followed
      forceCommonAnnotations: harmless
      forceCommonLabels: harmless
      ignoreMissingComponents: followed
      images: followed
      kubeVersion: followed
      labelIncludeTemplates: followed
      labelWithoutSelector: followed
      namePrefix: followed
      nameSuffix: followed
      namespace: followed
      patches:
        options: followed
        patch: followed
        path: followed
        target: {annotationSelector: followed, group: followed, kind: followed, labelSelector: followed, name: followed, namespace: followed, version: followed}
      replicas: {count: followed, name: followed}
      version: has Argo CD build with another kustomize than its own
    name: harmless
    path: followed
    plugin: elsewhere
    ref: followed
    repoURL: followed
    tagPrefix: "narrows the tags among which Argo CD chooses: name one tag in targetRevision instead"
    targetRevision: followed
  sourceHydrator:
    drySource: {directory: *directory, helm: *helm, kustomize: *kustomize, path: followed, plugin: elsewhere, repoURL: followed, targetRevision: followed}
    # These say where Argo CD keeps what it has made of the dry source.
    hydrateTo: {targetBranch: harmless}
    syncSource: {path: harmless, repoURL: harmless, targetBranch: harmless}
  sources: *source
  syncPolicy:
    automated: {allowEmpty: harmless, enabled: harmless, prune: harmless, selfHeal: harmless}
    managedNamespaceMetadata: {annotations: harmless, labels: harmless}
    retry: {backoff: {duration: harmless, factor: harmless, maxDuration: harmless}, limit: harmless, refresh: harmless}
    syncOptions: harmless
---
group: argoproj.io
kind: ApplicationSet
spec:
  # Argo CD applies nested selectors whatever this says.
  applyNestedSelectors: harmless
  generators:
    <<: &simple
      clusterDecisionResource: elsewhere
      clusters:
        flatList: followed
        selector: &selector {matchExpressions: {key: followed, operator: followed, values: followed}, matchLabels: followed}
        template: elsewhere
        values: followed
      git:
        directories: {exclude: followed, path: followed}
        files: {exclude: followed, path: followed}
        pathParamPrefix: followed
        repoURL: followed
        requeueAfterSeconds: harmless
        revision: followed
        template: elsewhere
        values: followed
      list: {elements: followed, elementsYaml: followed, template: elsewhere}
      plugin: elsewhere
      pullRequest: elsewhere
      scmProvider: elsewhere
      selector: *selector
    matrix:
      generators: &nested
        <<: *simple
        matrix: {generators: *simple}
        merge: {generators: *simple, mergeKeys: followed}
      template: elsewhere
    merge: {generators: *nested, mergeKeys: followed, template: elsewhere}
  goTemplate: followed
  goTemplateOptions: followed
  # An entry is reported if it covers what a source deploys.
  ignoreApplicationDifferences: {jqPathExpressions: followed, jsonPointers: followed, name: harmless}
  preservedFields: {annotations: harmless, labels: harmless}
  strategy:
    deletionOrder: harmless
    rollingSync: {steps: {matchExpressions: {key: harmless, operator: harmless, values: harmless}, maxUpdate: harmless}}
    type: harmless
  syncPolicy: {applicationsSync: followed, preserveResourcesOnDeletion: harmless}
  template: elsewhere
  templatePatch: followed
