parsedVariables:
# With tag and digest, every other component would get the operator's digest. With a digest
# alone they get the tag in KUBEVIRT_VERSION, or before version 1.0 the tag latest.
- names: [VIRT_OPERATOR_IMAGE, OPERATOR_IMAGE]
  match: "*/*virt-operator"
  form: digestOnly
  tagIn: KUBEVIRT_VERSION
  exceptTags: ["v0.*"]
  why: >-
    KubeVirt gives its other components what follows the colon here as their tag:
    from version 1.0, set KUBEVIRT_VERSION on this container to the same tag, and berth pins it by its digest alone
