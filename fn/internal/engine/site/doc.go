// Package site finds sites: the places in a resource that hold an image or can take a setting,
// such as a pull policy or tolerations. It never changes a resource.
//
// [Finder.Find] takes a resource and returns a [Workload]. That of a Deployment has one [Pod] at
// spec.template.spec, a [Container] for each of its containers, and an [Image] for each of their
// images. search.run, in search.go, lists the steps that find them. Each step has a file.
//
// # Words
//
// The policy is the user's WorkloadPolicy. The catalog is berth's own knowledge of well-known
// projects, in the files of catalog/.
//
// A description, or config.Kind, lists the paths at which one kind of resource keeps its images
// and pod settings. It is an entry of kinds in the policy or the catalog. A part is a piece of a
// custom resource that has settings of its own, such as the Thanos sidecar of a Prometheus.
//
// The pod settings are tolerations, nodeSelector and imagePullSecrets.
//
// An embedded entry, of the policy or the catalog, names a variable, a flag or another string that
// holds images or whole resources as text.
//
// With the policy's option discover, a kind that has no description gets an inferred one. It comes
// from the kind's CRD or from the table, which package crd derived from public CRDs. Discover also
// takes a string for an image if its name says so, as sidecarImage does.
//
// A site is withheld if berth has found it but must not write to it. Its Withheld field gives the
// reason, which the user gets as a warning.
//
// A string is uncovered if it looks like an image but nothing says that it is one. The warning
// about it comes with advice, which is the config that would make berth pin it.
//
// A step claims each place that it has dealt with, and later steps skip the claimed places. The
// type claims has the rules.
package site
