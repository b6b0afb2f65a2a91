package admit

// A policy's pullPolicy applies only to a container whose author has stated none. But the API
// server fills in a default imagePullPolicy before it calls a webhook, so the field is always set.
// This file works out whether the author sent it, which depends on the client:
//
//   - After a server-side apply, managedFields lists exactly the fields that were sent.
//   - After a client-side `kubectl apply`, managedFields lists the defaults too. The last-applied
//     annotation holds what was sent.
//   - After any other request, such as `kubectl create`, there is no way to tell.

import (
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// lastApplied is the annotation in which a client-side `kubectl apply` stores the manifest that it has sent.
const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// intent says whether the author has stated a container's pull policy.
type intent int

const (
	unknown intent = iota
	stated
	omitted
)

// intentReader finds the intent for each container of one object.
type intentReader struct {
	kind     Kind
	managers []*yamledit.Node
	// applied is the object in the last-applied annotation, or nil.
	applied *yamledit.Node
}

func newIntentReader(r *resource.Resource) intentReader {
	ir := intentReader{kind: KindOf(r), managers: managersOf(r)}
	stream, err := yamledit.Parse(r.Annotations.Get(lastApplied))
	if err == nil && len(stream.Docs()) == 1 {
		ir.applied = stream.Docs()[0]
	}
	return ir
}

// pullPolicyOf combines what all the field managers show about a container's pull policy. It is
// stated if any apply has sent it. It is omitted if an apply has left it out, and no other kind of
// request can have sent it.
func (ir intentReader) pullPolicyOf(c container) intent {
	omittedByApply, ownedByUpdate := false, false
	for _, manager := range ir.managers {
		fields := ir.kind.managedContainer(manager, c)
		if fields == nil {
			continue
		}
		ownsPullPolicy := managedField(fields, c.pullPolicyKeys...) != nil
		switch {
		case isServerSideApply(manager):
			if ownsPullPolicy {
				return stated
			}
			omittedByApply = true
		case isClientSideApply(manager) && ir.findInLastApplied(c) != nil:
			sent := follow(ir.findInLastApplied(c), c.pullPolicyKeys...)
			if fieldpath.Text(sent.Node) != "" {
				return stated
			}
			omittedByApply = true
		case ownsPullPolicy:
			// `kubectl create` and `kubectl patch` own the field whether they sent it or it is a default.
			ownedByUpdate = true
		}
	}
	if omittedByApply && !ownedByUpdate {
		return omitted
	}
	return unknown
}

func isServerSideApply(manager *yamledit.Node) bool {
	return fieldpath.Text(manager.Get("operation")) == "Apply"
}

// isClientSideApply reports whether a manager has written the last-applied annotation.
func isClientSideApply(manager *yamledit.Node) bool {
	return managedField(manager.Get("fieldsV1"), "metadata", "annotations", lastApplied) != nil
}

// findInLastApplied returns a container's place in the last-applied annotation, or nil.
func (ir intentReader) findInLastApplied(c container) *fieldpath.Path {
	for _, at := range ir.kind.podSpec(ir.applied).Key(c.at.Field()).Items() {
		if fieldpath.NameOf(at.Node) == fieldpath.NameOf(c.at.Node) {
			return at
		}
	}
	return nil
}
