package admit

// The engine has to tell what an object's author wrote from what the policy did. An object in a
// request mixes these with the edits of other policies and with the API server's defaults. This
// file separates them.
//
// For example, let the controller's policy be B, and let policy A have rendered the manifest:
//
//	in the request                  written by      in the draft
//	image: app:1@sha256:a           policy A        part of Authored, so B does not move the digest
//	tolerations: [{key: gpu}]       policy B        in Edits, so B undoes it and decides anew
//	imagePullPolicy: IfNotPresent   the API server  in defaults, so B sees the field as unset
//
// After the engine has run, putBack restores the default unless B has set a pull policy.

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// draft is a request's object taken apart.
type draft struct {
	// Record has what counts as the author's in Authored, and this policy's earlier edits in Edits.
	record.Record
	// defaults are the pull policies that were taken out of Authored. Each path holds its old value.
	defaults []*fieldpath.Path
	// foreignRecord is the request's record annotation if none of its edits is this policy's.
	// Otherwise it is nil.
	foreignRecord *yamledit.Node
}

// newDraft takes a request's object apart for the policy with the given name. It fails if the
// object's record is damaged.
func newDraft(req Request, policy string) (draft, error) {
	object := req.Object.Node
	if !recordAt(object).IsSet() && len(policyEdits(req.Old, policy)) > 0 {
		// `kubectl replace` drops the record, but may keep the edited values. The stored object's
		// record shows which values those are.
		object = withField(object, recordAt(object), recordAt(req.Old.Node).Node)
	}
	undone, err := record.Undo(object)
	if err != nil {
		return draft{}, err
	}
	var d draft
	hasPolicyEdit := slices.ContainsFunc(undone.Edits, func(e record.Edit) bool { return isPolicyEdit(e, policy) })
	if len(undone.Edits) > 0 && !hasPolicyEdit {
		d.foreignRecord = recordAt(req.Object.Node).Node
	}

	defaults, takenOver := classifyPullPolicies(req.Object, undone.Authored)
	for _, at := range defaults {
		undone.Authored = withField(undone.Authored, at, nil)
	}
	d.defaults = defaults

	isAuthors := func(e record.Edit) bool {
		return !isPolicyEdit(e, policy) || slices.ContainsFunc(takenOver, e.At.Equal)
	}
	d.Record, err = treatAsAuthored(undone, isAuthors)
	return d, err
}

// classifyPullPolicies finds the pull policies that are not what the record makes them seem.
// authored is the request's object with the recorded edits undone.
//
//   - defaults seem to be the author's, but were filled in by the API server.
//   - takenOver seem to be berth's, but the author has since stated the same value.
func classifyPullPolicies(object *resource.Resource, authored *yamledit.Node) (defaults, takenOver []*fieldpath.Path) {
	intents := newIntentReader(object)
	for _, c := range KindOf(object).containers(authored) {
		at := follow(c.at, c.pullPolicyKeys...)
		switch intents.pullPolicyOf(c) {
		case stated:
			// The author has sent the field, so it can be missing only because an edit was undone.
			if !at.IsSet() {
				takenOver = append(takenOver, at)
			}
		case omitted:
			// Any other value is not a default, but the work of an admission plugin.
			if fieldpath.Text(at.Node) == imageref.Split(c.imageText()).DefaultPullPolicy() {
				defaults = append(defaults, at)
			}
		}
	}
	return defaults, takenOver
}

// isPolicyEdit reports whether an edit belongs to the named policy, which may then undo it and
// decide anew. Any other edit counts as the author's. That includes an image that another policy
// has renamed since (e.Mirror), and any edit of metadata.
//
// The reason is that anybody can write a record, and the engine would believe what it says about
// another policy. A forged line could claim that a whole container is a toleration, and so hide
// that container from verification. A line about metadata could hide a label such as berth.fn/enabled.
func isPolicyEdit(e record.Edit, policy string) bool {
	return e.Owner == policy && e.Mirror == nil && !strings.HasPrefix(e.At.String(), "metadata")
}

// treatAsAuthored moves the edits that isAuthors selects from Edits into Authored, as if the author
// had written their values. It overwrites elements of r.Edits, so the caller must use only the result.
func treatAsAuthored(r record.Record, isAuthors func(record.Edit) bool) (record.Record, error) {
	r.Former = resource.Former{} // Selectors see only the name and namespace that the object has now.
	if !slices.ContainsFunc(r.Edits, isAuthors) {
		return r, nil
	}
	// Apply makes an edit that has no owner, but does not record it. The Undo that follows therefore
	// leaves the edited value in Authored.
	for i, e := range r.Edits {
		if isAuthors(e) {
			r.Edits[i].Owner = ""
		}
	}
	object, err := r.Apply()
	if err != nil {
		return r, err
	}
	return record.Undo(object)
}

// putBack returns the edited object with what newDraft took out of it. A default pull policy
// returns unless the policy has set the field. A foreign record returns unless the policy has
// written its own record.
func (d draft) putBack(object *yamledit.Node) *yamledit.Node {
	for _, at := range d.defaults {
		if fieldpath.NewEditor(object).Get(at) == nil {
			object = withField(object, at, at.Node)
		}
	}
	if d.foreignRecord != nil && !recordAt(object).IsSet() {
		object = withField(object, recordAt(object), d.foreignRecord)
	}
	return object
}

// undoStored separates a stored object into what its author wrote and its recorded edits. If r is
// nil or its record cannot be decoded, the result has no edits.
func undoStored(r *resource.Resource) record.Record {
	if r == nil {
		return record.Record{}
	}
	undone, _ := record.Undo(r.Node) // For a record that it cannot decode, Undo returns no edits.
	return undone
}

// policyEdits returns the named policy's edits that are still in an object. r may be nil.
func policyEdits(r *resource.Resource, policy string) []record.Edit {
	return slices.DeleteFunc(undoStored(r).Edits, func(e record.Edit) bool { return !isPolicyEdit(e, policy) })
}
