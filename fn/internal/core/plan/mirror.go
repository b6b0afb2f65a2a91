package plan

import (
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// pulledAs returns a reference under the name that the cluster is to pull it by. Without a
// pullFrom of its own for the image, the policy keeps that of another, and returns it too.
func (i *Image) pulledAs(ref imageref.Ref) (imageref.Ref, *record.Mirror) {
	if i.keepsName {
		return ref, nil
	}
	plan := i.workload.plan
	pulled := plan.planner.policy.Spec.Registries.PullFrom(ref)
	prior, edited := i.prior()
	if pulled != ref || !edited {
		return pulled, nil
	}
	// The other policy has not seen a name that this one's rule gives, so its mirror may lack it.
	repository := ref.Repository()
	if repository != i.start().Repository() || repository != sourceOf(prior).Repository() {
		return ref, nil
	}
	prior = plan.withoutMirror(prior)
	written := imageref.Split(prior.Value.Text())
	mirror := &record.Mirror{Owner: prior.Owner, Was: ref.Name}
	if prior.Mirror != nil {
		mirror.Owner = prior.Mirror.Owner
	} else if plan.owns(prior) || written.Repository() == repository {
		return ref, nil
	}
	ref.Name = written.Name
	return ref, mirror
}

// mirrored applies this policy's pullFrom to another policy's edit. pullFrom applies to all
// images, so it renames the edit without taking it over, which would lose the other policy's
// pin.
func (i *Image) mirrored(e record.Edit) record.Edit {
	plan := i.workload.plan
	e = plan.withoutMirror(e)
	theirs := unmirrored(e)
	for _, from := range []imageref.Ref{sourceOf(e), theirs} {
		to := plan.planner.policy.Spec.Registries.PullFrom(from)
		if to.Name == from.Name || i.Site.Withheld != "" || i.keepsName {
			continue
		}
		e.Mirror = nil
		if plan.owner() != "" && to.Name != theirs.Name {
			e.Mirror = &record.Mirror{Owner: plan.owner(), Was: theirs.Name}
		}
		theirs.Name = to.Name
		e.Value = yamledit.String(theirs.String())
		break
	}
	return e
}

// unmirrored returns the image as the owner of an edit wrote it.
func unmirrored(e record.Edit) imageref.Ref {
	ref := imageref.Split(e.Value.Text())
	if e.Mirror != nil {
		ref.Name = e.Mirror.Was
	}
	return ref
}

// withoutMirror takes this policy's earlier pullFrom off another's edit.
func (p *Plan) withoutMirror(e record.Edit) record.Edit {
	if policy := p.planner.policy; e.Mirror != nil && e.Mirror.Owner == policy.Name() && !policy.IsShortForm() {
		e.Value, e.Mirror = yamledit.String(unmirrored(e).String()), nil
	}
	return e
}

// inMirrorOf returns an image in the mirror that another policy has laid over an edit. That
// mirror was chosen for the image as the edit names it, and serves any other on the same host.
func inMirrorOf(e record.Edit, ref imageref.Ref) (imageref.Ref, bool) {
	if e.Mirror == nil {
		return ref, false
	}
	host, path := ref.Location()
	for _, renamed := range []imageref.Ref{sourceOf(e), unmirrored(e)} {
		renamedHost, renamedPath := renamed.Location()
		mirror, ok := strings.CutSuffix(imageref.Split(e.Value.Text()).Name, "/"+renamedPath)
		if ok && renamedHost == host {
			ref.Name = mirror + "/" + path
			return ref, true
		}
	}
	return ref, false
}
