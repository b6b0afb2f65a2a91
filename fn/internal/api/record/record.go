// Package record applies berth's edits to a resource, lists them in its berth.fn/applied
// annotation, and takes them out again.
//
// Every run calls Undo to get the resource as its author wrote it, decides on a complete list
// of edits, and calls Apply. Since edits are always made to the authored resource, running
// berth on its own output gives the same result as running it on the original.
package record

import (
	"fmt"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Annotation holds the record.
const Annotation = "berth.fn/applied"

// Edit is one change to a resource as it was authored.
type Edit struct {
	// Owner is the name of the policy that made the edit. It is empty if that policy has
	// record: false. Apply then makes the edit, but leaves it out of the record.
	Owner   string
	Setting config.Setting
	// At is the string that holds an image, the field of a pull policy or a node
	// label, or the list that gets an entry.
	At *fieldpath.Path
	// Value is the new image, the field's value or the list's entry.
	Value *yamledit.Node

	// Word is the authored image that Value replaces, with its offset in the string at At. The
	// string can be longer than the image, as --image=nginx:1 is.
	Word imageref.Word
	// Authored is recorded instead of Word, if it is set. It is app:2 for the Word app:2@sha256:a,
	// if that digest has turned out to be a copy of berth's pin of another tag.
	Authored string
	// Pin says what was looked up to get the digest in Value, if anything was.
	Pin Pin
	// Update is the pin's update policy. It is empty for the default, scheduled.
	Update config.UpdatePolicy
	// Stale is set when somebody has changed the image but kept berth's digest, as in
	// app:1@sha256:a to app:2@sha256:a. It holds that digest, which Undo removes from Value
	// because it belongs to the old image.
	Stale string
	// Mirror is set where another policy's pullFrom has renamed Value.
	Mirror *Mirror
	Renaming
	// Account names the ServiceAccount that a pull secret was copied from, if berth found the
	// account elsewhere in the repository and not in its input.
	Account string
	// Pins are the digests in Value, if Value is the post-renderer of a HelmRelease.
	Pins []ChartPin
}

// Mirror says that one policy's pullFrom has renamed an image whose edit another policy owns.
// If A pins nginx:1 and B has the cluster pull it from m.io, the edit stays A's, its Value is
// m.io/library/nginx:1@sha256:…, and its Mirror is {Owner: B, Was: nginx}.
type Mirror struct {
	Owner string `json:"policy"`
	// Was is the image's name as the owner of the edit wrote it.
	Was string `json:"was"`
}

// Renaming lets a later policy start from the name and tag that earlier policies gave an image.
type Renaming struct {
	// Source is the name before any pullFrom, where neither the pin nor the value shows it.
	Source string `json:"source,omitempty"`
	// Under lists the policies that renamed the image before the edit's owner ran, in their order.
	Under []Layer `json:"under,omitempty"`
}

// Layer is an image as the newName, newTag or digest of one policy left it.
type Layer struct {
	Owner string `json:"policy"`
	Image string `json:"image"`
}

// Pin is what a digest was looked up for.
type Pin struct {
	// Image is a normalised repository:tag.
	Image    string `json:"pin,omitempty"`
	Platform string `json:"platform,omitempty"`
}

// IsSet reports whether there is an image to look up.
func (p Pin) IsSet() bool { return p.Image != "" }

// Record is a resource taken apart into what its author wrote and what berth did.
type Record struct {
	Authored *yamledit.Node
	// Edits are those that are still in the resource. If somebody has since changed or removed
	// a value that berth wrote, their version counts as authored.
	Edits []Edit
	// Missing are the recorded edits that are no longer in the resource. Apply leaves them out.
	Missing []Missing
	// Former holds the resource's names from before kustomize renamed it. kustomize strips
	// them from its output, where selectors still have to match.
	Former resource.Former
	// Copies are the written-out YAML aliases that differ from their anchors. Undo finds those
	// in YAML that is embedded in a string, and Follow adds the rest.
	Copies []Copy

	// superseded are the lines whose value somebody has replaced since. It holds that of app:1 if
	// berth pinned that image and the resource has app:2 in its place.
	superseded []*line
	// v1 is the annotation as it was read, if it has version 1 of the format.
	v1 *stored
}

// HasValue reports whether the edit writes anything. While a run is planned, an edit without a
// value can stand for a field that keeps its authored value.
func (e Edit) HasValue() bool { return e.Value != nil }

// isRecorded reports whether the edit gets a line in the record.
func (e Edit) isRecorded() bool { return e.Owner != "" }

// EntryID tells the entries of one list or map apart. It is a toleration in
// kubectl's syntax, for example, or the key of a node label. Other edits have none.
func (e Edit) EntryID() string {
	setting := e.Setting.Describe()
	switch setting.Shape {
	case config.ListEntry:
		return setting.ID(e.Value)
	case config.MapEntry:
		return e.At.Field()
	}
	return ""
}

// SameField reports whether two edits concern the same image, field or entry.
func (e Edit) SameField(o Edit) bool {
	isSamePlace := e.Setting == o.Setting && e.Word.Offset == o.Word.Offset && e.At.Equal(o.At)
	return isSamePlace && e.EntryID() == o.EntryID()
}

// IsIn reports whether a resource has the edit's value. Its containers may be in another order than at At.
func (e Edit) IsIn(root *yamledit.Node) bool {
	pattern, err := fieldpath.Parse(e.At.String())
	if err != nil {
		return false
	}
	isValue := func(n *yamledit.Node) bool { return yamledit.Equal(n, e.Value) }
	return slices.ContainsFunc(fieldpath.NewEditor(root).Find(pattern), func(at *fieldpath.Path) bool {
		if e.Setting == config.Images {
			return strings.Contains(at.Node.Text(), e.Value.Text())
		}
		return isValue(at.Node) || slices.ContainsFunc(at.Node.Items(), isValue)
	})
}

// String says what the edit writes, such as "the node label pool=web".
func (e Edit) String() string {
	d := e.Setting.Describe()
	var value string
	switch d.Shape {
	case config.Reference:
		value = fmt.Sprintf("%q for %q", e.Value.Text(), e.Word.Text)
	case config.Scalar:
		value = e.Value.Text()
	case config.ListEntry:
		value = e.EntryID()
	case config.MapEntry:
		value = e.EntryID() + "=" + e.Value.Text()
	}
	return "the " + d.Noun + " " + value
}

// annotations returns the path of a resource's annotations, which need not exist.
func annotations(root *yamledit.Node) *fieldpath.Path {
	return fieldpath.Root(root).Key("metadata").Key("annotations")
}
