package engine

// This file keeps what a run has decided and why, for a caller that explains it to somebody.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Decision says why an image is to be what it is.
type Decision struct {
	// Rule is the place of the image rule that has matched, and Match its pattern. Both are zero if none has.
	Rule  report.Place
	Match string
	// DigestFrom says where the image's digest comes from. LockEntry is set if that is the lock.
	DigestFrom DigestSource
	LockEntry  report.Position
	// Update says when the digest moves. It is empty if berth does not move it.
	Update config.UpdatePolicy
}

// DigestSource is where a digest comes from. It is zero if there is none.
type DigestSource int

// The sources, in the order in which they are asked.
const (
	FromRule DigestSource = iota + 1
	FromAuthor
	FromLock
	FromEarlierRun
	FromRegistry
)

// Edit is a change that the policy asks for, with what becomes of it.
type Edit struct {
	record.Edit
	Resource *resource.Resource
	// Images are the fields of the images in the container or the pod that it is for.
	Images []string
	// By says how it reaches the cluster. It is empty if it is withheld, or not in the files yet.
	By         PinnedBy
	IsWithheld bool

	// wasRecorded says that the resource had it before the run.
	wasRecorded bool
}

// Decisions is an Extra that gives Outcome.Images their decisions, and fills in Outcome.Edits.
func Decisions(r *run, o *object) {
	for i, image := range o.images() {
		o.inventory[i].Decision = r.decisionOn(image)
	}
	recorded := record.Set{Edits: o.record.Edits}
	for _, wanted := range o.wanted {
		if wanted.Setting == config.PostRenderers || plan.IsConfirmation(wanted) {
			continue
		}
		e := Edit{Edit: wanted, Resource: o.plan.Resource(), Images: imagesFor(wanted, o.images())}
		old := recorded.Find(wanted)
		e.wasRecorded = old != nil && sameEdit(*old, wanted)
		if !wanted.IsIn(o.output) {
			e.IsWithheld = o.wishes == nil || !wanted.IsIn(o.wishes.admitted)
			if !e.IsWithheld {
				e.By = ByAdmission
			}
		}
		o.edits = append(o.edits, e)
	}
}

func (r *run) decisionOn(image *plan.Image) *Decision {
	d := &Decision{Update: image.Update}
	if image.Rule != nil {
		d.Rule, d.Match = r.planner.PlaceOf(image.Rule), image.Rule.Match.String()
	}
	if image.OffSchedule {
		d.Update = config.Manual
	}
	switch digest := image.Written().Digest; {
	case digest == "":
	case image.Rule != nil && digest == image.Rule.Digest:
		d.DigestFrom = FromRule
	case digest == image.Authored.Digest:
		d.DigestFrom = FromAuthor
	case image.Pin.IsSet() && digest == r.lockedDigest(image):
		d.DigestFrom = FromLock
		d.LockEntry = r.sources.Lock.PositionOf(lockKey(image))
	case digest == image.Earlier || image.Failed || !image.Pin.IsSet():
		d.DigestFrom = FromEarlierRun
	default:
		d.DigestFrom = FromRegistry
	}
	return d
}

// imagesFor returns the fields of the images that an edit is for.
func imagesFor(e record.Edit, images []*plan.Image) []string {
	var fields []string
	for _, image := range images {
		isOwn := e.Setting == config.Images && e.At.Equal(image.Site.At) && e.Word == image.Site.Word
		if isOwn || image.Site.IsRun() && isSettingOf(e, image.Site.Container) {
			fields = append(fields, image.Site.At.String())
		}
	}
	return fields
}

// isSettingOf reports whether an edit gives a setting to a container, or to a pod that it is in or inherits from.
func isSettingOf(e record.Edit, c *site.Container) bool {
	switch e.Setting {
	case config.Images:
		return false
	case config.PullPolicy:
		return e.At.Equal(c.PullPolicy.At) || c.Template != nil && e.At.Equal(c.Template.PullPolicy.At)
	}
	for pod := c.Pod; pod != nil; pod = pod.Parent {
		if at := pod.Fields.Of(e.Setting).At; at != nil && e.At.IsWithin(at) {
			return true
		}
	}
	return false
}

// reviseEdits returns some edits with the way in which each gets into the deployed resources.
func (a *audit) reviseEdits(edits []Edit, deployed []*object) []Edit {
	edits = slices.Clone(edits)
	index := byResource[*Edit]{}
	for i := range edits {
		if e := &edits[i]; e.By != ByAdmission {
			e.By = ""
			index.add(e.Resource, "", e)
		}
	}
	for _, o := range deployed {
		for _, e := range index.find(o.current, "") {
			e.By = a.deliveryOf(*e, o.current.Node)
			// With a cause, the resources are as good as berth can make them.
			e.IsWithheld = e.By == "" && (e.IsWithheld || a.deployed.Cause != nil)
		}
	}
	return edits
}

func (a *audit) deliveryOf(e Edit, deployed *yamledit.Node) PinnedBy {
	switch {
	case !e.IsIn(deployed):
		return ""
	case e.Resource.Release != nil:
		return ByPostRenderer
	case e.wasRecorded && a.deployed.By != ByFunction:
		return ByFile
	default:
		return a.deployed.By
	}
}
