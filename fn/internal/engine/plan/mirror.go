package plan

// A policy's pullFrom has the cluster pull a registry's images from a mirror, by changing their
// names. With {host: docker.io, pullFrom: m.io}, nginx:1 becomes m.io/library/nginx:1. The name
// before any pullFrom is the image's source.
//
// The mirror and the rest of an image's edit can come from different policies. The edit then has a
// record.Mirror, so that each policy can undo its own part. Say that policy A pins nginx:1, and
// policy B has only the pullFrom above:
//
//	after              owner   value                           Mirror
//	A runs             A       nginx:1@sha256:…                none
//	B runs             A       m.io/library/nginx:1@sha256:…   {Owner: B, Was: nginx}
//	A runs again       A       m.io/library/nginx:1@sha256:…   {Owner: B, Was: nginx}
//	A drops its rule   B       m.io/library/nginx:1            none
//
// mirrorOverOtherPolicy makes the second row, mirrorSource the third, and inMirrorOf finds the
// name in the fourth.

import (
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// mirrorSource returns the reference to write for a source, in an edit that this policy makes. It
// uses this policy's mirror, or else the one that another policy has chosen for the image. The
// second result is the edit's Mirror, which is nil unless the mirror is another policy's.
func (i *Image) mirrorSource(source imageref.Ref) (imageref.Ref, *record.Mirror) {
	if i.skipsMirror {
		return source, nil // The image is preloaded, and the nodes know it by this name.
	}
	mirrored := i.workload.plan.pkg.pullFrom(source)
	if mirrored != source {
		return mirrored, nil
	}
	other, ok := i.mirrorOfOtherPolicy(source)
	if !ok {
		return source, nil // No policy has a mirror for the image.
	}
	mirrored.Name = other.name
	return mirrored, &record.Mirror{Owner: other.owner, Was: source.Name}
}

// mirroredName is an image's name in a mirror, with the policy whose pullFrom chose that mirror.
type mirroredName struct{ name, owner string }

// mirrorOfOtherPolicy returns the name that another policy's pullFrom has given a source in the
// image's recorded edit. It reports false if there is none.
func (i *Image) mirrorOfOtherPolicy(source imageref.Ref) (mirroredName, bool) {
	recorded, isRecorded := i.recordedEdit()
	if !isRecorded {
		return mirroredName{}, false
	}
	// The other policy chose its mirror for one repository. If a newName leads to another
	// repository, the mirror may not have that.
	repository := source.Repository()
	if repository != i.ruleInput().Repository() || repository != sourceOf(recorded).Repository() {
		return mirroredName{}, false
	}

	plan := i.workload.plan
	recorded = plan.withOwnMirrorUndone(recorded)
	written := imageref.Split(recorded.Value.Text())
	if recorded.Mirror != nil {
		return mirroredName{name: written.Name, owner: recorded.Mirror.Owner}, true
	}
	// An edit without a Mirror can still be in its owner's mirror. Its value then differs from its source.
	isInOwnersMirror := !plan.owns(recorded) && written.Repository() != repository
	return mirroredName{name: written.Name, owner: recorded.Owner}, isInOwnersMirror
}

// mirrorOverOtherPolicy returns another policy's edit with this policy's pullFrom applied. The edit
// keeps its owner. pullFrom applies to all images of a host, so taking their edits over would
// discard the other policy's pins.
func (i *Image) mirrorOverOtherPolicy(e record.Edit) record.Edit {
	plan := i.workload.plan
	e = plan.withOwnMirrorUndone(e)
	if i.Site.Withheld != nil || i.skipsMirror {
		return e // The image must not be renamed.
	}
	name, ok := plan.pkg.nameInMirror(e)
	if !ok {
		return e
	}
	image := asOwnerWrote(e)
	e.Mirror = nil
	if plan.pkg.policy.Records() && name != image.Name {
		e.Mirror = &record.Mirror{Owner: plan.owner(), Was: image.Name}
	}
	image.Name = name
	e.Value = yamledit.String(image.String())
	return e
}

// nameInMirror returns the name that this policy's pullFrom gives an edit's image. It tries the
// image's source first, and then the name that the edit's owner wrote, which differs if the owner
// has a mirror too. It reports false if pullFrom applies to neither.
func (p *Planner) nameInMirror(e record.Edit) (string, bool) {
	for _, image := range []imageref.Ref{sourceOf(e), asOwnerWrote(e)} {
		mirrored := p.pullFrom(image)
		if mirrored.Name != image.Name {
			return mirrored.Name, true
		}
	}
	return "", false
}

// asOwnerWrote returns an edit's image before another policy's pullFrom renamed it. For the second
// row above, that is nginx:1@sha256:….
func asOwnerWrote(e record.Edit) imageref.Ref {
	image := imageref.Split(e.Value.Text())
	if e.Mirror != nil {
		image.Name = e.Mirror.Was
	}
	return image
}

// withOwnMirrorUndone returns an edit without its Mirror, if that is this policy's. For B, it turns
// the second row above into the first. A short-form policy undoes only the settings that it gives,
// and cannot give pullFrom, so it leaves every Mirror.
func (p *Plan) withOwnMirrorUndone(e record.Edit) record.Edit {
	policy := p.pkg.policy
	isOwnMirror := e.Mirror != nil && e.Mirror.Owner == policy.Name()
	if isOwnMirror && !policy.IsShortForm() {
		e.Value = yamledit.String(asOwnerWrote(e).String())
		e.Mirror = nil
	}
	return e
}

// inMirrorOf returns an image under its name in the mirror that an edit's Mirror stands for. A
// mirror serves a whole host, so the image need not be the edit's. If the edit has renamed nginx
// to m.io/library/nginx, then redis:7 gives m.io/library/redis:7. It reports false if the edit has
// no Mirror, or the image is on another host.
func inMirrorOf(e record.Edit, image imageref.Ref) (imageref.Ref, bool) {
	if e.Mirror == nil {
		return image, false
	}
	host, path := image.Location()
	written := imageref.Split(e.Value.Text())
	// The other policy's pullFrom has renamed one of these two, as nameInMirror describes.
	for _, original := range []imageref.Ref{sourceOf(e), asOwnerWrote(e)} {
		originalHost, originalPath := original.Location()
		mirror, ok := strings.CutSuffix(written.Name, "/"+originalPath)
		if ok && originalHost == host {
			image.Name = mirror + "/" + path
			return image, true
		}
	}
	return image, false
}
