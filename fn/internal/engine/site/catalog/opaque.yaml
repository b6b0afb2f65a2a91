# Kinds whose images are schemas, patterns, Wasm modules, repositories to scan,
# or otherwise not images that a workload runs.
kinds:
- {kind: Secret, opaque: true}
- {kind: Node, opaque: true}
- {kind: Event, opaque: true}
- {kind: PersistentVolume, opaque: true}
- {group: apiextensions.k8s.io, kind: "*", opaque: true}
- {group: admissionregistration.k8s.io, kind: "*", opaque: true}
- {group: apiextensions.crossplane.io, kind: CompositeResourceDefinition, opaque: true}
- {group: "*kyverno.io", kind: "*", opaque: true}
- {group: "*.gatekeeper.sh", kind: "*", opaque: true}
- {group: policy.sigstore.dev, kind: "*", opaque: true}
- {group: policies.kubewarden.io, kind: "*AdmissionPolicy*", opaque: true}
- {group: security.kubearmor.com, kind: "*", opaque: true}
- {group: extensions.istio.io, kind: WasmPlugin, opaque: true}
- {group: image.toolkit.fluxcd.io, kind: "*", opaque: true}
- {group: source.toolkit.fluxcd.io, kind: "*", opaque: true}
- {group: apps.kruise.io, kind: NodeImage, opaque: true}
- {group: monitoring.coreos.com, kind: PrometheusRule, opaque: true}
