# Written by `berth compile`. Do not edit it: change the policy, and compile again.
# The API server looks each new Pod up in the table below, and edits it. No workload changes.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: berth-platform
  annotations:
    berth.fn/admission: v1
    # The table may be too large for the annotation that a client-side apply adds.
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/substitute: disabled
spec:
  failurePolicy: Ignore
  # A webhook may add a sidecar after the first call.
  reinvocationPolicy: IfNeeded
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  matchConditions:
  - name: not-exempt
    expression: |-
      !object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue() &&
      object.metadata.?annotations[?'berth.fn/enabled'].orValue('') != 'false' &&
      object.metadata.?labels[?'berth.fn/enabled'].orValue('') != 'false'
  # An operator that finds one of its own Pods changed may replace it for ever.
  - name: not-owned-by-an-operator
    expression: |-
      object.metadata.?ownerReferences.orValue([]).all(o, o.apiVersion in ['v1', 'apps/v1', 'batch/v1'])
  variables:
  - name: mirrors
    expression: |-
      {
        "quay.io": "mirror.example/quay",
      }
  # An image becomes the reference beside it, in which * is the name that it is pulled by.
  - name: images0
    expression: |-
      {
        "docker.io/library/busybox:1": "*:1@sha256:0000000000000000000000000000000000000000000000000000000000000001",
        "mirror.example/quay/acme/proxy:1": "*:1@sha256:0000000000000000000000000000000000000000000000000000000000000002",
      }
  # What the policy excludes, by regular expressions.
  - name: exemptions
    expression: |-
      [
      ]
  # What the Pods of one workload get. A key that starts with ^ is a regular expression.
  - name: workloads0
    expression: |-
      {
        "^[^/]*/Deployment/dev$": {"images": [{"to": ""}]},
        "shop/Job/migrate": {"tolerations": [{"effect": "NoExecute", "key": "dedicated", "operator": "Exists", "tolerationSeconds": "60"}]},
      }
  - name: patterns
    expression: |-
      [
        "^[^/]*/Deployment/dev$",
      ]
  - name: images
    expression: |-
      [variables.images0]
  - name: workloads
    expression: |-
      [variables.workloads0]
  # The workloads that the Pod may come from, and the first entry for one of those. A CronJob ends the name
  # of a Job with the minutes since 1970.
  - name: owners
    expression: |-
      (object.metadata.?ownerReferences.orValue([]).size() == 0 ? ['Pod/' + object.metadata.?name.orValue(object.metadata.?generateName.orValue(''))] :
        object.metadata.ownerReferences.map(o, string(o.kind) + '/' + string(o.name)) +
        object.metadata.ownerReferences.filter(o, o.kind == 'Job' && o.name.matches('-(2[89]|[3-9][0-9])[0-9]{6}$')).
          map(o, 'CronJob/' + o.name.substring(0, o.name.lastIndexOf('-'))) +
        [['Deployment/', 'pod-template-hash'], ['Rollout/', 'rollouts-pod-template-hash']].
          filter(k, object.metadata.ownerReferences[0].name.endsWith('-' + object.metadata.?labels[?k[1]].orValue('/'))).
          map(k, k[0] + object.metadata.ownerReferences[0].name.substring(0, object.metadata.ownerReferences[0].name.lastIndexOf('-')))
      ).map(o, request.namespace + '/' + o)
  - name: entries
    expression: |-
      (variables.owners + variables.patterns.filter(p, variables.owners.exists(o, o.matches(p)))).
        map(key, variables.workloads.filter(w, key in w).map(w, w[key])).filter(found, found.size() > 0)
  - name: own
    expression: |-
      variables.entries.size() > 0 ? dyn(variables.entries[0][0]) : dyn({})
  - name: slots
    expression: |-
      object.spec.?initContainers.orValue([]).transformList(i, c, {
        'name': string(c.name), 'image': string(c.?image.orValue('')), 'policy': string(c.?imagePullPolicy.orValue('')),
        'imageAt': '/spec/initContainers/' + string(i) + '/image', 'policyAt': '/spec/initContainers/' + string(i) + '/imagePullPolicy'}) +
      object.spec.?containers.orValue([]).transformList(i, c, {
        'name': string(c.name), 'image': string(c.?image.orValue('')), 'policy': string(c.?imagePullPolicy.orValue('')),
        'imageAt': '/spec/containers/' + string(i) + '/image', 'policyAt': '/spec/containers/' + string(i) + '/imagePullPolicy'}) +
      object.spec.?volumes.orValue([]).transformList(i, v, has(v.image), {
        'name': 'volume/' + string(v.name), 'image': string(v.image.?reference.orValue('')), 'policy': string(v.image.?pullPolicy.orValue('')),
        'imageAt': '/spec/volumes/' + string(i) + '/image/reference', 'policyAt': '/spec/volumes/' + string(i) + '/image/pullPolicy'})
  # Each slot's image, taken apart. All spellings of an image have one key, which is its name in the mirror.
  - name: names
    expression: |-
      variables.slots.map(s, s.image.find('^([^/@]*/)*[^:@]*'))
  - name: repositories
    expression: |-
      variables.names.map(n, n.matches('^(index[.])?docker[.]io/') ? n.substring(n.indexOf('/') + 1) :
          n.matches('^(localhost|[^/]*[.:A-Z][^/]*)/') ? '/' + n : n).
        map(n, n.startsWith('/') ? n.substring(1) : n.contains('/') ? 'docker.io/' + n : 'docker.io/library/' + n)
  - name: mirrored
    expression: |-
      variables.repositories.map(r,
        r.find('^[^/]*') in variables.mirrors && !variables.mirrors.exists(host, r.startsWith(variables.mirrors[host] + '/')) ?
        string(variables.mirrors[r.find('^[^/]*')]) + r.substring(r.indexOf('/')) : r)
  - name: rests
    expression: |-
      variables.slots.transformList(i, s, s.image.substring(variables.names[i].size()))
  - name: keys
    expression: |-
      variables.rests.transformList(i, rest, variables.mirrored[i] + (rest == '' ? ':latest' : rest))
  # The name outside the mirror, which is the one that the policy's patterns match.
  - name: sources
    expression: |-
      variables.keys.map(key, variables.mirrors.filter(host, key.startsWith(variables.mirrors[host] + '/')).
          map(host, string(host) + key.substring(variables.mirrors[host].size()))).
        transformList(i, found, found.size() > 0 ? found.min() : variables.keys[i])
  - name: exempted
    expression: |-
      variables.slots.transformList(i, s, variables.exemptions.
        filter(e, request.namespace.matches(e['namespace']) && s.name.matches(e.container) && variables.sources[i].matches(e.image)).map(e, string(e.to)))
  # The first of these that has an answer decides: the workload, a node that has the image, an exemption, and the table of images.
  - name: targets
    expression: |-
      variables.slots.transformList(i, s, (
        variables.own.?images.orValue([]).
          filter(e, e.?container.orValue(s.name) == s.name && e.?from.orValue(variables.keys[i]) == variables.keys[i]).map(e, string(e.to)) +
        (s.policy == 'Never' || !s.image.matches('^[][a-zA-Z0-9_.:/@-]+$') ? [''] : []) +
        variables.exempted[i] +
        variables.images.filter(t, variables.keys[i] in t).map(t, string(t[variables.keys[i]])) +
        ['*'])[0])
  - name: edited
    expression: |-
      variables.targets.transformList(i, target, target == '' ? variables.slots[i].image :
        (target == '*' ? target + variables.rests[i] : target).
          replace('*', variables.mirrored[i] == variables.repositories[i] ? variables.names[i] : variables.mirrored[i], 1))
  # The workload's entries that the Pod lacks.
  - name: tolerations
    expression: |-
      variables.own.?tolerations.orValue([]).
        map(t, t.transformMap(field, text, field == 'tolerationSeconds' ? dyn(int(text)) : dyn(text))).
        filter(t, !(t in object.spec.?tolerations.orValue([])))
  - name: labels
    expression: |-
      variables.own.?nodeSelector.orValue([]).filter(l, !object.spec.?nodeSelector[?l.key].hasValue())
  - name: secrets
    expression: |-
      variables.own.?imagePullSecrets.orValue([]).filter(s, !(s in object.spec.?imagePullSecrets.orValue([])))
  # The first toleration of a taint counts, so these go before the two that the API server has added by default.
  - name: position
    expression: |-
      object.spec.?tolerations.orValue([]).
        filter(t, !(t.?key.orValue('') in ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'] && t.?tolerationSeconds.orValue(0) == 300)).size()
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: |-
        variables.slots.transformList(i, s, variables.edited[i] != s.image, JSONPatch{op: 'add', path: s.imageAt, value: variables.edited[i]}) +
        variables.slots.filter(s, variables.own.?pullPolicies.orValue([]).exists(e, e.container == s.name && e.from == s.policy)).
          map(s, JSONPatch{op: 'add', path: s.policyAt, value: variables.own.pullPolicies.filter(e, e.container == s.name && e.from == s.policy)[0].to}) +
        (variables.tolerations.size() > 0 && !has(object.spec.tolerations) ? [JSONPatch{op: 'add', path: '/spec/tolerations', value: []}] : []) +
        variables.tolerations.transformList(i, t, JSONPatch{op: 'add', path: '/spec/tolerations/' + string(variables.position + i), value: t}) +
        (variables.labels.size() > 0 && !has(object.spec.nodeSelector) ? [JSONPatch{op: 'add', path: '/spec/nodeSelector', value: {}}] : []) +
        variables.labels.map(l, JSONPatch{op: 'add', path: '/spec/nodeSelector/' + jsonpatch.escapeKey(l.key), value: l.value}) +
        (variables.secrets.size() > 0 && !has(object.spec.imagePullSecrets) ? [JSONPatch{op: 'add', path: '/spec/imagePullSecrets', value: []}] : []) +
        variables.secrets.map(s, JSONPatch{op: 'add', path: '/spec/imagePullSecrets/-', value: s})
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: berth-platform
  annotations:
    berth.fn/admission: v1
    # The table may be too large for the annotation that a client-side apply adds.
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/substitute: disabled
spec:
  policyName: berth-platform
---
# This one sees a Pod once it is edited. Its table has the images that may stay without a digest.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: berth-platform
  annotations:
    berth.fn/admission: v1
    # The table may be too large for the annotation that a client-side apply adds.
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/substitute: disabled
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, pods/ephemeralcontainers]}
  matchConditions:
  - name: not-exempt
    expression: |-
      !object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue() &&
      object.metadata.?annotations[?'berth.fn/enabled'].orValue('') != 'false' &&
      object.metadata.?labels[?'berth.fn/enabled'].orValue('') != 'false'
  # Most Pods end here, which spares the API server the rest.
  - name: lacks-a-digest
    expression: |-
      (object.spec.containers + object.spec.?initContainers.orValue([]) + object.spec.?ephemeralContainers.orValue([])).
        exists(c, !c.?image.orValue('').contains('@')) ||
      object.spec.?volumes.orValue([]).exists(v, !v.?image.?reference.orValue('@').contains('@'))
  variables:
  - name: mirrors
    expression: |-
      {
        "quay.io": "mirror.example/quay",
      }
  # An image becomes the reference beside it, in which * is the name that it is pulled by.
  - name: images0
    expression: |-
      {
      }
  # What the policy excludes, by regular expressions.
  - name: exemptions
    expression: |-
      [
      ]
  # What the Pods of one workload get. A key that starts with ^ is a regular expression.
  - name: workloads0
    expression: |-
      {
        "^[^/]*/Deployment/dev$": {"images": [{"to": ""}]},
      }
  - name: patterns
    expression: |-
      [
        "^[^/]*/Deployment/dev$",
      ]
  - name: images
    expression: |-
      [variables.images0]
  - name: workloads
    expression: |-
      [variables.workloads0]
  # The workloads that the Pod may come from, and the first entry for one of those. A CronJob ends the name
  # of a Job with the minutes since 1970.
  - name: owners
    expression: |-
      (object.metadata.?ownerReferences.orValue([]).size() == 0 ? ['Pod/' + object.metadata.?name.orValue(object.metadata.?generateName.orValue(''))] :
        object.metadata.ownerReferences.map(o, string(o.kind) + '/' + string(o.name)) +
        object.metadata.ownerReferences.filter(o, o.kind == 'Job' && o.name.matches('-(2[89]|[3-9][0-9])[0-9]{6}$')).
          map(o, 'CronJob/' + o.name.substring(0, o.name.lastIndexOf('-'))) +
        [['Deployment/', 'pod-template-hash'], ['Rollout/', 'rollouts-pod-template-hash']].
          filter(k, object.metadata.ownerReferences[0].name.endsWith('-' + object.metadata.?labels[?k[1]].orValue('/'))).
          map(k, k[0] + object.metadata.ownerReferences[0].name.substring(0, object.metadata.ownerReferences[0].name.lastIndexOf('-')))
      ).map(o, request.namespace + '/' + o)
  - name: entries
    expression: |-
      (variables.owners + variables.patterns.filter(p, variables.owners.exists(o, o.matches(p)))).
        map(key, variables.workloads.filter(w, key in w).map(w, w[key])).filter(found, found.size() > 0)
  - name: own
    expression: |-
      variables.entries.size() > 0 ? dyn(variables.entries[0][0]) : dyn({})
  # The policy's image rules. The first that matches says whether an image needs a digest.
  - name: rules
    expression: |-
      [
        {"match": "^(?:docker\\.io/library/.*|.*)(?::[^/]*)?$", "pin": "true"},
      ]
  # An update is judged only by the images that it brings.
  - name: before
    expression: |-
      oldObject == null ? [] :
        (oldObject.spec.containers + oldObject.spec.?initContainers.orValue([]) + oldObject.spec.?ephemeralContainers.orValue([])).
          map(c, string(c.name) + ' ' + string(c.?image.orValue(''))) +
        oldObject.spec.?volumes.orValue([]).filter(v, has(v.image)).map(v, 'volume/' + string(v.name) + ' ' + string(v.image.?reference.orValue('')))
  - name: slots
    expression: |-
      (
      object.spec.?initContainers.orValue([]).transformList(i, c, {
        'name': string(c.name), 'image': string(c.?image.orValue('')), 'policy': string(c.?imagePullPolicy.orValue('')),
        'imageAt': '/spec/initContainers/' + string(i) + '/image', 'policyAt': '/spec/initContainers/' + string(i) + '/imagePullPolicy'}) +
      object.spec.?containers.orValue([]).transformList(i, c, {
        'name': string(c.name), 'image': string(c.?image.orValue('')), 'policy': string(c.?imagePullPolicy.orValue('')),
        'imageAt': '/spec/containers/' + string(i) + '/image', 'policyAt': '/spec/containers/' + string(i) + '/imagePullPolicy'}) +
      object.spec.?ephemeralContainers.orValue([]).transformList(i, c, {
        'name': string(c.name), 'image': string(c.?image.orValue('')), 'policy': string(c.?imagePullPolicy.orValue('')),
        'imageAt': '/spec/ephemeralContainers/' + string(i) + '/image', 'policyAt': '/spec/ephemeralContainers/' + string(i) + '/imagePullPolicy'}) +
      object.spec.?volumes.orValue([]).transformList(i, v, has(v.image), {
        'name': 'volume/' + string(v.name), 'image': string(v.image.?reference.orValue('')), 'policy': string(v.image.?pullPolicy.orValue('')),
        'imageAt': '/spec/volumes/' + string(i) + '/image/reference', 'policyAt': '/spec/volumes/' + string(i) + '/image/pullPolicy'})
      ).filter(s, !s.image.contains('@') && s.policy != 'Never' && !(s.name + ' ' + s.image in variables.before))
  # Each slot's image, taken apart. All spellings of an image have one key, which is its name in the mirror.
  - name: names
    expression: |-
      variables.slots.map(s, s.image.find('^([^/@]*/)*[^:@]*'))
  - name: repositories
    expression: |-
      variables.names.map(n, n.matches('^(index[.])?docker[.]io/') ? n.substring(n.indexOf('/') + 1) :
          n.matches('^(localhost|[^/]*[.:A-Z][^/]*)/') ? '/' + n : n).
        map(n, n.startsWith('/') ? n.substring(1) : n.contains('/') ? 'docker.io/' + n : 'docker.io/library/' + n)
  - name: mirrored
    expression: |-
      variables.repositories.map(r,
        r.find('^[^/]*') in variables.mirrors && !variables.mirrors.exists(host, r.startsWith(variables.mirrors[host] + '/')) ?
        string(variables.mirrors[r.find('^[^/]*')]) + r.substring(r.indexOf('/')) : r)
  - name: rests
    expression: |-
      variables.slots.transformList(i, s, s.image.substring(variables.names[i].size()))
  - name: keys
    expression: |-
      variables.rests.transformList(i, rest, variables.mirrored[i] + (rest == '' ? ':latest' : rest))
  # The name outside the mirror, which is the one that the policy's patterns match.
  - name: sources
    expression: |-
      variables.keys.map(key, variables.mirrors.filter(host, key.startsWith(variables.mirrors[host] + '/')).
          map(host, string(host) + key.substring(variables.mirrors[host].size()))).
        transformList(i, found, found.size() > 0 ? found.min() : variables.keys[i])
  - name: exempted
    expression: |-
      variables.slots.transformList(i, s, variables.exemptions.
        filter(e, request.namespace.matches(e['namespace']) && s.name.matches(e.container) && variables.sources[i].matches(e.image)).map(e, string(e.to)))
  - name: unpinned
    expression: |-
      variables.slots.transformList(i, s,
        !variables.own.?images.orValue([]).exists(e, e.?container.orValue(s.name) == s.name) &&
        variables.exempted[i].size() == 0 &&
        !variables.images.exists(t, variables.keys[i] in t) &&
        (variables.rules.filter(r, variables.sources[i].matches(r.match)).map(r, string(r.pin)) + ['false'])[0] == 'true',
        s.image)
  validations:
  - expression: variables.unpinned.size() == 0
    messageExpression: |-
      'no digest for ' + variables.unpinned.join(', ') + ': run berth compile, or list the image in admission.images'
    message: an image has no digest
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: berth-platform
  annotations:
    berth.fn/admission: v1
    # The table may be too large for the annotation that a client-side apply adds.
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/substitute: disabled
spec:
  policyName: berth-platform
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: berth-platform-kube-system
  annotations:
    berth.fn/admission: v1
    # The table may be too large for the annotation that a client-side apply adds.
    argocd.argoproj.io/sync-options: ServerSideApply=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/substitute: disabled
spec:
  policyName: berth-platform
  validationActions: [Warn]
  matchResources:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: kube-system}
