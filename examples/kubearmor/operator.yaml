# Installed by the operator, each component is a part of this resource.
apiVersion: operator.kubearmor.com/v1
kind: KubeArmorConfig
metadata:
  name: kubearmor-default
spec:
  kubearmorRelayImage:
    image: kubearmor/kubearmor-relay-server:v1.7.4
  kubearmorControllerImage:
    image: kubearmor/kubearmor-controller:v1.7.4
