# What discover must leave alone, although a schema or a name speaks for it.
# The type exception in ../../exception.go explains the fields. berth kinds carries an exception
# along only if a path in at is spelled as it prints it, so avoid * and {} where that is short.
exceptions:

# Fields that mislead the operator when berth writes them.
- group: crdb.cockroachlabs.com
  kind: CrdbCluster
  at: [spec.image.name]
  unless: spec.cockroachDBVersion
  why: the operator reads its version from this tag, and with a digest drops the logging configuration
- group: minio.min.io
  kind: Tenant
  at: [spec.kes.image]
  why: the operator reads the release of KES from this tag, and with a digest no longer passes it --auth=off
- group: pxc.percona.com
  kind: PerconaXtraDBCluster
  at: [spec.pxc.image]
  tags: ["8.0*", "*pxc8.0*"]
  when: spec.pxc.mysqlAllocator
  why: the operator chooses the jemalloc library by this tag, and with a digest takes one that 8.0 lacks
- group: datadoghq.com
  kind: "Datadog*"
  at: ["spec.**.image.name", spec.csiDriverImage.name]
  why: the operator takes this image apart at its colons, and loses the end of a digest
- group: milvus.io
  kind: "Milvus*"
  at: [spec.components.image]
  unless: spec.components.version
  why: the operator reads its version from this tag, and with a digest chooses the components and the message queue of Milvus 2.5
- group: pingcap.com
  kind: TidbCluster
  at: [spec.pd.image, spec.tiflash.image, "spec.{pd,tiflash}.baseImage"]
  why: the operator reads its version from this tag, and with a digest writes the configuration of an old release
- group: starrocks.com
  kind: StarRocksCluster
  at: [spec.starRocksBeSpec.image, spec.starRocksCnSpec.image]
  tags: ["3.3.*", "3.4.*", 3.5.0, 3.5.1, 3.5.2, 3.5.3, 3.5.4, 3.5.5]
  why: the operator reads its version from this tag, and with a digest stops it with a flag of later releases
- group: risingwave.risingwavelabs.com
  kind: RisingWave
  at: [spec.image, "spec.components.**.image"]
  tags: ["v0.*", "v1.*", "v2.0.*"]
  why: the operator reads its version from this tag, and with a digest configures it as a later release
- group: apps.foundationdb.org
  kind: FoundationDBCluster
  at:
  - spec.processes.*.podTemplate.spec.containers[name=foundationdb].image
  - spec.processes.*.podTemplate.spec.containers[name=foundationdb-kubernetes-sidecar].image
  - spec.processes.*.podTemplate.spec.initContainers[name=foundationdb-kubernetes-init].image
  why: the operator appends the version to this image, and rejects one with a tag or digest
- group: nvidia.com
  kind: ClusterPolicy
  at: ["spec.{driver,gds,gdrcopy,vgpuManager}.image"]
  why: &suffix the operator appends each node's operating system to this tag, and does not if there is a digest
- {group: nvidia.com, kind: NVIDIADriver, at: [spec.image, "spec.{gds,gdrcopy}.image"], why: *suffix}
- group: deviceplugin.intel.com
  kind: "*DevicePlugin"
  at: [spec.image, spec.initImage]
  form: digestOnly
  why: the operator accepts a tag or a digest, but not both
# The operator accepts no plugin that is older than itself, so such a tag shows an old operator.
- group: deviceplugin.intel.com
  kind: "*DevicePlugin"
  at: [spec.image, spec.initImage]
  tags: ["0.1*", "0.20.*", "0.21.*", "0.22.*", "0.23.*", "0.24.*", "0.25.*", "0.26.*"]
  why: the operator accepts no digest before version 0.27
- group: sparkoperator.k8s.io
  kind: SparkApplication
  at: [spec.nodeSelector]
  unless: spec.nodeSelector
  needless: true
  why: &selectors the operator rejects a node selector here beside that of the driver or executor, so only those get one
- {group: sparkoperator.k8s.io, kind: ScheduledSparkApplication, at: [spec.template.nodeSelector], unless: spec.template.nodeSelector, needless: true, why: *selectors}
- group: kubevirt.io
  kind: KubeVirt
  at: [spec.infra.nodePlacement.tolerations, spec.infra.nodePlacement.nodeSelector]
  unless: spec.infra.nodePlacement
  why: "the operator keeps these pods on the control plane only while there is no nodePlacement: write one in the manifest"
- kind: ConfigMap
  at: [data._example]
  when: metadata.annotations["knative.dev/example-checksum"]
  why: Knative rejects a ConfigMap whose example no longer has its checksum

# Kinds whose images and settings are not those of this cluster's pods.
- {group: "*.cnrm.cloud.google.com", kind: "*", why: &cloud "the kind describes a cloud service, which this cluster does not run"}
- {group: "*.services.k8s.aws", kind: "*", why: *cloud}
- {group: "*.azure.com", kind: "*", why: *cloud}
- {group: "*.upbound.io", kind: "*", why: *cloud}
- {group: "*.aws.*crossplane.io", kind: "*", why: *cloud}
- {group: "*.azure.*crossplane.io", kind: "*", why: *cloud}
- {group: "*.gcp.*crossplane.io", kind: "*", why: *cloud}
- {group: resource.streamnative.io, kind: "*", why: *cloud}
- {group: infrastructure.cluster.x-k8s.io, kind: "*", why: &machines "the kind describes machines, and a change may replace them"}
- {group: bootstrap.cluster.x-k8s.io, kind: "*", why: *machines}
- {group: controlplane.cluster.x-k8s.io, kind: "Kubeadm*", why: *machines}
- {group: anywhere.eks.amazonaws.com, kind: "*", why: *machines}
- {group: rke-machine-config.cattle.io, kind: "*", why: *machines}
- {group: argocd-image-updater.argoproj.io, kind: "*", why: &watched "the kind names images to watch, not to run"}
- {group: kargo.akuity.io, kind: "*", why: *watched}
- {group: gateway.envoyproxy.io, kind: EnvoyExtensionPolicy, why: &wasm "the kind names Wasm modules, which no pod runs"}
- {group: networking.gke.io, kind: GCPWasmPlugin, why: *wasm}
- {group: "*.percona.com", kind: "*Restore", why: &record "the kind records what ran earlier"}
- {group: "*.percona.com", kind: "*Backup", why: *record}
- {group: snapshot.kubevirt.io, kind: "*", why: *record}
- {group: fluxcd.controlplane.io, kind: FluxReport, why: *record}
- {group: longhorn.io, kind: "*", why: "the image names one of Longhorn's EngineImages, which a digest would not"}
- {group: cluster.open-cluster-management.io, kind: Placement, why: "the kind's tolerations are for the taints of clusters, not of nodes"}

# Tolerations that an operator gives its pods until the resource has a list. The type builtIn in
# ../../builtin.go explains the fields.
builtInTolerations:
- &calico
  group: operator.tigera.io
  kind: Installation
  at: spec.calicoNodeDaemonSet.spec.template.spec.tolerations
  tolerations: [{operator: Exists}]
- {<<: *calico, at: spec.calicoNodeWindowsDaemonSet.spec.template.spec.tolerations}
- {<<: *calico, at: spec.csiNodeDriverDaemonSet.spec.template.spec.tolerations}
# From version 1.43 of the operator Typha tolerates less, but no resource shows that version.
- {<<: *calico, at: spec.typhaDeployment.spec.template.spec.tolerations, replacedBy: spec.controlPlaneTolerations}
- <<: *calico
  at: spec.calicoKubeControllersDeployment.spec.template.spec.tolerations
  addedTo: spec.controlPlaneTolerations
  tolerations:
  - {key: node-role.kubernetes.io/master, effect: NoSchedule}
  - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
  - {key: CriticalAddonsOnly, operator: Exists}
  - {key: kubernetes.io/arch, value: arm64, effect: NoSchedule} # only on GKE, which has this taint
- <<: *calico
  at: spec.calicoWindowsUpgradeDaemonSet.spec.template.spec.tolerations
  tolerations: [{key: projectcalico.org/windows-upgrade, effect: NoSchedule}]
# The other kinds' pods have the Installation's controlPlaneTolerations, or all on the host's network.
- {group: operator.tigera.io, kind: "*"}
- group: nvidia.com
  kind: ClusterPolicy
  at: spec.daemonsets.tolerations
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
