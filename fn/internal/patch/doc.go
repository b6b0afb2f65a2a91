// Package patch expresses berth's edits with kustomize's built-in transformers,
// for the tools that run no plugin.
//
// The transformers are stored, so they may meet manifests that have changed since.
// That must do no harm:
//
//   - An image is set by an ImageTagTransformer whose name matches one exact
//     reference, such as `nginx:1\.27$`. If the tag changes, it matches nothing.
//   - Any other edit is a JSON patch. It first tests the value that it replaces, and
//     that each list index on its path still leads to the same element. If
//     either has changed, the build fails.
//
// [Diff] finds the edits of a resource. [Transformers] turns those of a whole build into
// configs, and [Images], [Patches], [Merges] and [Untested] into other forms. [Replay] reads
// them back.
//
// # Words
//
//   - A retag is one ImageTagTransformer, or one entry of a kustomization's images. It has no
//     target, so it acts on every resource. A round is some retags that can run in any order.
//   - A fieldSpec tells a retag of a field that holds an image but is not a container's.
//   - An operation is one step of a JSON patch, and a section is the operations for one part
//     of one resource.
//   - A target selects the resources that a patch applies to.
//   - A resource is often given by the index of its [Change] in the build.
package patch
