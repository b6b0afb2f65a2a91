apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: frozen
  namespace: tools
  labels: {team: platform}
  annotations: {config.kubernetes.io/local-config: "true"}
spec:
  mode: apply
  offline: true
  optIn: true
  strict: true
  record: true
  timeout: 90s
  ignore:
  - reason: Unsupported
    select: {kind: Widget}
  - reason: Uncovered
    select: {name: anchors}
  - reason: ImplicitImage
  - reason: Immutable
  - reason: DefaultReplaced
  images:
  - {match: registry.example/dev/*, pin: false}
  - {match: registry.example/old, newName: registry.example/new, newTag: "2.0"}
  - {match: registry.example/fixed, digest: "sha256:ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff"}
  - {match: "busybox:latest", form: digestOnly}
  - {match: registry.example/arm, platform: linux/arm64, update: manual}
  - {match: "*", update: scheduled, onError: fail}
  pullPolicy: IfNotPresent
  forcePullPolicy: false
  tolerations:
  - {key: shared, value: true}
  nodeSelector: {kubernetes.io/os: linux}
  imagePullSecrets: [{name: mirror}]
  components:
  - name: web
    select:
      group: apps
      version: v1
      kind: Deployment
      name: web
      namespace: shop
      labelSelector: tier in (front)
      annotationSelector: "!legacy"
    exclude: {container: setup}
    images:
    - {match: nginx, newTag: "1.28"}
    pullPolicy: Always
    forcePullPolicy: true
    tolerations:
    - {key: dedicated, operator: Equal, value: web, effect: NoExecute, tolerationSeconds: 30}
    nodeSelector: {pool: 1}
    imagePullSecrets: [{name: web}]
  - name: worker
    select: {kind: Widget, part: second}
    tolerations:
    - {key: batch, operator: Exists}
  - name: absent
    select: {name: absent}
    optional: true
  registries:
  - host: docker.io
    resolveFrom: cache.example/hub
    pullFrom: mirror.example/hub
  - host: cache.example
    insecure: true
    concurrency: 4
    caBundle: |
      -----BEGIN CERTIFICATE-----
      MIIBtTCCAVqgAwIBAgIUI/UAqtfCu4P3DoqLMqYlkHAGm7EwCgYIKoZIzj0EAwIw
      FzEVMBMGA1UEAxMMdGVzdHJlZ2lzdHJ5MB4XDTI2MTIyNTA0NDAzNVoXDTI2MTIy
      NjA1NDAzNVowFzEVMBMGA1UEAxMMdGVzdHJlZ2lzdHJ5MFkwEwYHKoZIzj0CAQYI
      KoZIzj0DAQcDQgAE5nhJFPTP1PsgByLDIfIv10rlHfys0CtEvY+G3AtPZ4o1n9xH
      0VlwQMu6IgAA3rc80p89q5sxlaW/gHrZDGRtQ6OBgzCBgDAOBgNVHQ8BAf8EBAMC
      AoQwEwYDVR0lBAwwCgYIKwYBBQUHAwEwDwYDVR0TAQH/BAUwAwEB/zAdBgNVHQ4E
      FgQUgKVEpbnpv0b3rKfjoH2cG4qTc20wKQYDVR0RBCIwIIIJbG9jYWxob3N0gg1y
      ZWdpc3RyeS50ZXN0hwR/AAABMAoGCCqGSM49BAMCA0kAMEYCIQCj5HhG14mpNz7j
      s2W9YMIT09gPCe/h4MtPql2VNhkuzwIhAOq2FnV5LumDn8ljWmtgL9CRvcX5qOQj
      WK61OGv+mMY6
      -----END CERTIFICATE-----
  verify:
  - match: registry.example/signed
    publicKey: |
      -----BEGIN PUBLIC KEY-----
      MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEZMtVx7SK7709GO1eJCeejjHeZxuU
      KXZOUiqqB7cI4hwueB6TBEdX9iupnad2UIcfgJXA9gmifOJBVykSZIpH3A==
      -----END PUBLIC KEY-----
  - match: registry.example/signed
    keyless:
      issuer: https://issuer.example
      subject: release@example.com
      trustedRoot: |
        {"certificateAuthorities":[{"certChain":{"certificates":[{"rawBytes":"MIIBmDCCAT6gAwIBAgIJAJTm8CpaylHkMAoGCCqGSM49BAMCMBoxGDAWBgNVBAMTD3Rlc3RzaWduZXIgcm9vdDAgFw0yMDAxMDEwMDAwMDBaGA8yMTIwMDEwMTAwMDAwMFowIjEgMB4GA1UEAxMXdGVzdHNpZ25lciBpbnRlcm1lZGlhdGUwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARyNo+sXwaixrHUn4MxfyhPUnO8cQDCG+L761jGtifvI2QHOXZUoVleofSCl/4ShUv0TMI0E2M1tzLKnGFYLSLIo2MwYTAOBgNVHQ8BAf8EBAMCAgQwDwYDVR0TAQH/BAUwAwEB/zAdBgNVHQ4EFgQUR2xF6riZq/EAbc+YCbfzksaf2LQwHwYDVR0jBBgwFoAUkUqQaOTdtc4nte1/YcY8wEND95UwCgYIKoZIzj0EAwIDSAAwRQIgMlXH93oqZ37pK64PIgqfzf21xeeCBKUi2/+yvjzvqAACIQC1phVoJHs/v2KTcIlMTo7DLK6jF15gNOcjf4jGkLQsoA=="},{"rawBytes":"MIIBbjCCARSgAwIBAgIISBNJTRN+FjEwCgYIKoZIzj0EAwIwGjEYMBYGA1UEAxMPdGVzdHNpZ25lciByb290MCAXDTIwMDEwMTAwMDAwMFoYDzIxMjAwMTAxMDAwMDAwWjAaMRgwFgYDVQQDEw90ZXN0c2lnbmVyIHJvb3QwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARK1F/lYdLzWB0DZUx6m+oVlgB4GLNz6+yxXRxjSM3YyE4+LOaeX14pgkp0w7wNfPq16cVoNslalZiC3LDUHn+xo0IwQDAOBgNVHQ8BAf8EBAMCAgQwDwYDVR0TAQH/BAUwAwEB/zAdBgNVHQ4EFgQUkUqQaOTdtc4nte1/YcY8wEND95UwCgYIKoZIzj0EAwIDSAAwRQIgBkN4AJ6X/sj1GK1H7nCoth6FkPJo2t3QIvlEGzqGP8kCIQC3jHdmXnGPPBCKo2sxgYRcxkLBJVr4gVJ74T3TsNxxPg=="}]},"uri":"https://sigstore.invalid","validFor":{"start":"2020-01-01T00:00:00Z"}}],"ctlogs":[{"baseUrl":"https://sigstore.invalid","hashAlgorithm":"SHA2_256","logId":{"keyId":"e8sv3O6VZchziW29vkb4IGoXvnN1U8Fi0xAFkYR2N1Y="},"publicKey":{"keyDetails":"PKIX_ECDSA_P256_SHA_256","rawBytes":"MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEbVwT1+XV3B8FwKy8q6fpVZ/S4ijtVyDCIWXlqrmRAAMLTNOC0GN+iv6OTC4tCIzMbplV1ui3oulFD9NwL8/z5Q==","validFor":{"start":"2020-01-01T00:00:00Z"}}}],"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1","timestampAuthorities":[{"certChain":{"certificates":[{"rawBytes":"MIIBjDCCATGgAwIBAgIIHGi7Kv22JRIwCgYIKoZIzj0EAwIwGjEYMBYGA1UEAxMPdGVzdHNpZ25lciByb290MCAXDTIwMDEwMTAwMDAwMFoYDzIxMjAwMTAxMDAwMDAwWjAgMR4wHAYDVQQDExV0ZXN0c2lnbmVyIHRpbWVzdGFtcHMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAASWwuj+t5DLciUA6ioA4tBZHAqJiNzE2hfDl10UW487xuT5BxRX257mWx2rAAtNzVh1B0teVBLXdlF4LnGqI19No1kwVzAOBgNVHQ8BAf8EBAMCB4AwDAYDVR0TAQH/BAIwADAfBgNVHSMEGDAWgBSRSpBo5N21zie17X9hxjzAQ0P3lTAWBgNVHSUBAf8EDDAKBggrBgEFBQcDCDAKBggqhkjOPQQDAgNJADBGAiEA+Jzb/TQ2+p98CbJPJIAKOy2n7diRR+9TaH4Q94X3BOgCIQC03oEFz8YptQ0655V8pbwWdAbYQqX+aahIiDW923whKA=="},{"rawBytes":"MIIBbjCCARSgAwIBAgIISBNJTRN+FjEwCgYIKoZIzj0EAwIwGjEYMBYGA1UEAxMPdGVzdHNpZ25lciByb290MCAXDTIwMDEwMTAwMDAwMFoYDzIxMjAwMTAxMDAwMDAwWjAaMRgwFgYDVQQDEw90ZXN0c2lnbmVyIHJvb3QwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARK1F/lYdLzWB0DZUx6m+oVlgB4GLNz6+yxXRxjSM3YyE4+LOaeX14pgkp0w7wNfPq16cVoNslalZiC3LDUHn+xo0IwQDAOBgNVHQ8BAf8EBAMCAgQwDwYDVR0TAQH/BAUwAwEB/zAdBgNVHQ4EFgQUkUqQaOTdtc4nte1/YcY8wEND95UwCgYIKoZIzj0EAwIDSAAwRQIgBkN4AJ6X/sj1GK1H7nCoth6FkPJo2t3QIvlEGzqGP8kCIQC3jHdmXnGPPBCKo2sxgYRcxkLBJVr4gVJ74T3TsNxxPg=="}]},"uri":"https://sigstore.invalid","validFor":{"start":"2020-01-01T00:00:00Z"}}],"tlogs":[{"baseUrl":"https://sigstore.invalid","hashAlgorithm":"SHA2_256","logId":{"keyId":"TB99xqkF2NZ0OhKiE5mnH5Ily5SCYnFIl2eKp3Er6TM="},"publicKey":{"keyDetails":"PKIX_ECDSA_P256_SHA_256","rawBytes":"MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE8sLfzR9v5CmmCis9TR0Q4vgWqufFRN2VcRdHUAlNOBc2i4EwEu8cWT7kJAQNx2RkDgVfvPSwtueuUwgfdwJ09Q==","validFor":{"start":"2020-01-01T00:00:00Z"}}}]}
  - match: registry.example/signed
    keyless: {issuer: "https://issuer.example", subjectRegexp: ".*@example[.]com"}
  embedded:
  - env: "*_IMAGES"
  - arg: --engine-image
  - configMapKey: "*.yaml"
  - path: spec.command
    select: {kind: Gadget}
  kinds:
  - group: example.com
    kind: Widget
    versions: [v1]
    podSpecs: ["spec.pods[]"]
    containers: [spec.base, "spec.steps[]"]
    containerDefaults: [{key: steps, from: base}]
    tolerations: spec.tolerations
    nodeSelector: spec.nodeSelector
    imagePullSecrets: spec.imagePullSecrets
    defaults:
    - {kind: Gadget, nameAt: spec.gadget, at: spec.defaults}
    - {kind: Gadget, name: fallback, at: spec.defaults}
    lookAlikes: [spec.banner]
    replicas: spec.replicas
    immutable: {when: spec.sealed, why: a sealed Widget cannot change}
    withhold:
    - {setting: pullPolicy, value: IfNotPresent, containersAt: "spec.fresh[]", when: spec.fresh, why: these must pull each time}
    parts:
    - name: api
      image: spec.api.image
      pullPolicy: spec.api.pullPolicy
      tolerations: spec.api.tolerations
      nodeSelector: spec.api.nodeSelector
      imagePullSecrets: spec.api.imagePullSecrets
      defaultImage: registry.example/app:1.0
      overriddenBy: API_IMAGE
      toleratesEverything: true
      createdWithTolerationsOf: proxy
    - name: proxy
      image: spec.proxy.image
      samePodAs: api
      withhold: [{setting: images, why: the operator refuses a digest}]
    - at: ["spec.workers[]"]
      containers: [container]
      tolerations: tolerations
      fallback: true
      calls: ["next[]"]
  - group: example.com
    kind: Gadget
    image: spec.image
    pullPolicy: spec.pullPolicy
    defaultImage: registry.example/app:1.0
    everyNode: true
    implicit: the operator adds a sidecar of its own
  - {group: example.com, kind: Poster, opaque: true}
