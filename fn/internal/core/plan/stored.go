package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Recorded returns the edits that the resource's record lists.
func (p *Plan) Recorded() []record.Edit { return p.prior.Edits }

// Stored returns the edits with which the resource is deployed at present: those of its record,
// and those of a generated file or a post-renderer.
func (p *Plan) Stored() []record.Edit { return p.storedSet().Edits }

func (p *Plan) storedSet() *record.Set {
	if p.stored != nil {
		return p.stored
	}
	p.stored = &record.Set{Edits: slices.Clone(p.prior.Edits)}
	for _, e := range p.storedElsewhere() {
		e.Owner = p.owner()
		switch recorded := p.stored.Find(e); {
		case recorded == nil:
			p.stored.Edits = append(p.stored.Edits, e)
		case recorded.Stale == "" && !yamledit.Equal(recorded.Value, e.Value):
			*recorded = e
		}
	}
	return p.stored
}

// storedElsewhere compares each site with the resource as it is deployed. It searches anew,
// because the plan leaves out what the policy has ceased to handle.
func (p *Plan) storedElsewhere() []record.Edit {
	if p.planner.Stored == nil {
		return nil
	}
	node := p.planner.Stored(p.resource)
	if node == nil {
		return nil
	}
	deployed := fieldpath.NewEditor(node)
	workloads, _ := p.planner.finder.Find(p.resource) // The plan has reported any error.
	var edits []record.Edit
	for _, w := range workloads {
		for _, image := range w.Images {
			if text := imageIn(deployed, image); text != image.Text {
				edits = append(edits, record.Edit{Setting: config.Images, At: image.At, Word: image.Word, Value: yamledit.String(text)})
			}
		}
		for _, c := range w.Containers {
			if at := c.PullPolicy.At; at != nil && fieldpath.Text(deployed.Get(at)) != statedPolicy(c) {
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
func imageIn(other *fieldpath.Editor, image *site.Image) string {
	authored, text := image.At.Node.Text(), fieldpath.Text(other.Get(image.At))
	if authored == image.Text {
		return text
	}
	before, after := slices.Collect(imageref.Words(authored)), slices.Collect(imageref.Words(text))
	if i := slices.Index(before, image.Word); i >= 0 && len(before) == len(after) {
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
	if e := i.workload.plan.storedSet().Find(i.field()); e != nil {
		return imageref.Split(e.Value.Text())
	}
	return i.Authored
}

// fix takes a pin off the schedule. Until it has an entry of its own in the lock, it keeps the
// digest that is deployed, which a record may not show.
func (i *Image) fix() {
	i.Fixed = i.Update == config.Scheduled
	if _, recorded := i.prior(); recorded || i.Pin.Platform != "" {
		return
	}
	stored := i.storedRef()
	isTarget := stored.Repository() == i.Target.Repository() || stored.Mirrors(i.Target)
	if isTarget && stored.Tag == i.Target.Tag && stored.Digest != i.Authored.Digest {
		i.Earlier = stored.Digest
	}
}
