kinds:
- group: operator.kubearmor.com
  kind: KubeArmorConfig
  tolerations: spec.globalTolerations
  nodeSelector: spec.globalNodeSelector
  imagePullSecrets: spec.globalImagePullSecrets
  lookAlikes: [spec.kubeRbacProxyImage] # deprecated, and read by nothing
  parts:
  - name: daemon
    image: spec.kubearmorImage.image
    pullPolicy: spec.kubearmorImage.imagePullPolicy
    tolerations: spec.kubearmorImage.tolerations
    nodeSelector: spec.kubearmorImage.nodeSelector
    imagePullSecrets: spec.kubearmorImage.imagePullSecrets
    defaultImage: docker.io/kubearmor/kubearmor:stable
    overriddenBy: RELATED_IMAGE_KUBEARMOR
    fallback: true
    toleratesEverything: true
  - name: init
    image: spec.kubearmorInitImage.image
    pullPolicy: spec.kubearmorInitImage.imagePullPolicy
    tolerations: spec.kubearmorInitImage.tolerations
    nodeSelector: spec.kubearmorInitImage.nodeSelector
    imagePullSecrets: spec.kubearmorInitImage.imagePullSecrets
    defaultImage: docker.io/kubearmor/kubearmor-init:stable
    overriddenBy: RELATED_IMAGE_KUBEARMOR_INIT
    fallback: true
    samePodAs: daemon # The DaemonSet is created from this block's list, and updated from both.
  - name: relay
    image: spec.kubearmorRelayImage.image
    pullPolicy: spec.kubearmorRelayImage.imagePullPolicy
    tolerations: spec.kubearmorRelayImage.tolerations
    nodeSelector: spec.kubearmorRelayImage.nodeSelector
    imagePullSecrets: spec.kubearmorRelayImage.imagePullSecrets
    defaultImage: docker.io/kubearmor/kubearmor-relay-server:latest
    overriddenBy: RELATED_IMAGE_KUBEARMOR_RELAY_SERVER
    fallback: true
    createdWithTolerationsOf: controller
  - name: controller
    image: spec.kubearmorControllerImage.image
    pullPolicy: spec.kubearmorControllerImage.imagePullPolicy
    tolerations: spec.kubearmorControllerImage.tolerations
    nodeSelector: spec.kubearmorControllerImage.nodeSelector
    imagePullSecrets: spec.kubearmorControllerImage.imagePullSecrets
    defaultImage: docker.io/kubearmor/kubearmor-controller:latest
    overriddenBy: RELATED_IMAGE_KUBEARMOR_CONTROLLER
    fallback: true

operators:
- match: "*/kubearmor-operator"
  unlessEnv: RELATED_IMAGE_KUBEARMOR_SNITCH
  oneColon: >-
    the operator takes its snitch Job's tag from its own image, and a digest or a port there breaks that Job:
    set RELATED_IMAGE_KUBEARMOR_SNITCH on this container (chart value imagePinning=true), and berth pins both
