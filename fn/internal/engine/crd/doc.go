// Package crd infers from the schema of a custom resource where it keeps its images and pod
// settings. The result is a description, or config.Kind, like those that a policy has in its kinds.
//
// For a schema with the fields spec.image, spec.tolerations, spec.backup.image and
// spec.backup.imagePullPolicy, the description is:
//
//	image: spec.image
//	tolerations: spec.tolerations
//	parts:
//	- {name: backup, at: [spec.backup], image: image, pullPolicy: imagePullPolicy}
//
// A part is a piece of the resource that has settings of its own. Its paths start at its at, and
// berth writes to it only if the resource has an object there. So the choice of parts also decides
// which objects berth may create.
//
// [Derive] works in three steps. It walks the schema (derive.go), applies the rules to the fields
// of each object (rules.go), and groups what they find into parts (assemble.go). It serves the
// CRDs that a run is given, and it has made the table of the kinds whose CRDs are public (table.go).
package crd
