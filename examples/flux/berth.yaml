apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: flux
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  images:
    - match: ghcr.io/fluxcd/*
  components:
    - name: source
      select: {kind: Deployment, name: source-controller}
      pullPolicy: Always
      forcePullPolicy: true # the manifest states IfNotPresent
  verify:
    - match: ghcr.io/fluxcd/*
      publicKey: | # the test registry's key, not Flux's
        -----BEGIN PUBLIC KEY-----
        MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEU/crGAd+PQgfLWdBFTjJavHPv9Fu
        YOciOkrmaeP39k4HFgKRv/zu+hCIl2Zdv+ySidF0giKgPcqHtbSHOR0A3w==
        -----END PUBLIC KEY-----
  registries: # the examples' test registry; leave this out for real images
    - host: ghcr.io
      resolveFrom: 127.0.0.1:5055
