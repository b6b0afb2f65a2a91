package plan

// Some decisions depend on how a resource is deployed at present, such as whether a Job may change.
// berth does not ask the cluster, but goes by the edits that are stored for the resource. A resource
// that is edited in place lists them in its record. Otherwise they are in a generated file or a
// post-renderer, and this file recovers them by comparing the resource with its edited version.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Recorded returns the edits that the resource's record lists.
func (p *Plan) Recorded() []record.Edit { return p.recorded.Edits }

// Stored returns the edits with which the resource is deployed at present: those of its record,
// and those of a generated file or a post-renderer.
func (p *Plan) Stored() []record.Edit { return p.storedSet().Edits }

// storedSet returns the edits of Stored, and computes them on first use.
func (p *Plan) storedSet() *record.Set {
	if p.stored != nil {
		return p.stored
	}
	p.stored = &record.Set{Edits: slices.Clone(p.recorded.Edits)}
	for _, e := range p.storedOutsideRecord() {
		e.Owner = p.owner()
		recorded := p.stored.Find(e)
		if recorded == nil {
			p.stored.Edits = append(p.stored.Edits, e)
			continue
		}
		// An edit with a stale digest is not compared, since Undo has cut that digest from its Value.
		if recorded.Stale == "" && !yamledit.Equal(recorded.Value, e.Value) {
			*recorded = e
		}
	}
	return p.stored
}

// storedOutsideRecord returns an edit for each image, pull policy and pod setting in which the
// deployed resource differs from the authored one. It searches the resource again, because the plan
// lacks the workloads that the policy no longer handles.
func (p *Plan) storedOutsideRecord() []record.Edit {
	if p.pkg.Stored == nil {
		return nil
	}
	node := p.pkg.Stored(p.resource)
	if node == nil {
		return nil
	}
	deployed := fieldpath.NewEditor(node)
	workloads, _ := p.pkg.finder.Find(p.resource) // The plan has reported any error.
	var edits []record.Edit
	for _, w := range workloads {
		for _, image := range w.Images {
			text := imageIn(deployed, image)
			if text != image.Text {
				edits = append(edits, record.Edit{Setting: config.Images, At: image.At, Word: image.Word, Value: yamledit.String(text)})
			}
		}
		for _, c := range w.Containers {
			at := c.PullPolicy.At
			if at != nil && fieldpath.Text(deployed.Get(at)) != authoredPullPolicy(c) {
				edits = append(edits, record.Edit{Setting: config.PullPolicy, At: at, Value: deployed.Get(at)})
			}
		}
		for _, pod := range w.Pods {
			edits = append(edits, entriesAdded(deployed, pod)...)
		}
	}
	return edits
}

// imageIn returns the reference that stands in an image's place in another version of the resource.
// In a longer string, such as --image=app:1, that is the word at the same position. If the two
// strings have different numbers of words, it returns the authored reference.
func imageIn(other *fieldpath.Editor, image *site.Image) string {
	authored, text := image.At.Node.Text(), fieldpath.Text(other.Get(image.At))
	if authored == image.Text {
		return text
	}
	before, after := slices.Collect(imageref.Words(authored)), slices.Collect(imageref.Words(text))
	i := slices.Index(before, image.Word)
	if i >= 0 && len(before) == len(after) {
		return after[i].Text
	}
	return image.Text
}

// entriesAdded returns the pod settings that another version of the resource has beyond the author's.
func entriesAdded(other *fieldpath.Editor, pod *site.Pod) (edits []record.Edit) {
	for _, setting := range config.PodSettings {
		at := pod.Fields.Of(setting.Name).At
		if at == nil {
			continue
		}
		for _, e := range entriesIn(setting.Name, other.Get(at)).minus(entriesAt(setting.Name, at)) {
			edits = append(edits, e.edit(setting.Name, at))
		}
	}
	return edits
}

// storedRef returns the image as it is deployed at present.
func (i *Image) storedRef() imageref.Ref {
	if e := i.workload.plan.storedSet().Find(i.emptyEdit()); e != nil {
		return imageref.Split(e.Value.Text())
	}
	return i.Authored
}

// takeOffSchedule makes a scheduled pin move only as a manual one does. Such a pin has an entry of
// its own in the lock. Until that entry exists, the pin has to stay on the digest that is deployed.
func (i *Image) takeOffSchedule() {
	i.OffSchedule = i.Update == config.Scheduled
	if digest, ok := i.digestOutsideRecord(); ok {
		i.Earlier = digest
	}
}

// digestOutsideRecord returns the digest with which a generated file or a post-renderer deploys
// the image's Target. It reports false if there is none.
func (i *Image) digestOutsideRecord() (string, bool) {
	if _, isRecorded := i.recordedEdit(); isRecorded {
		return "", false
	}
	if i.Pin.Platform != "" {
		return "", false // A deployed reference does not show which platform its digest is for.
	}
	stored := i.storedRef()
	isSameRepository := stored.Repository() == i.Target.Repository() || stored.Mirrors(i.Target)
	return stored.Digest, isSameRepository && stored.Tag == i.Target.Tag && stored.Digest != i.Authored.Digest
}
