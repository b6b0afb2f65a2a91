package engine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/chart"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// finishRelease is finish for a HelmRelease and the resources of its chart.
func (r *run) finishRelease(o *object) {
	rel := o.release
	o.results = append(o.results, rel.Results...)
	if f := rel.failure; f != nil {
		// The earlier post-renderer stays, since the release would be unpinned without it.
		severity := report.Warning
		if rel.failed() {
			severity = report.Error
		}
		o.results.Addf(severity, f.Reason, report.Place{Resource: o.current, Field: f.Field}, "%s", f.Message)
		o.results[len(o.results)-1].Incomplete = r.Complete && !rel.failed()
		return
	}
	entry := rel.deliver(r.wanted)
	rel.reportWithheld(o)

	var pins []record.ChartPin
	for _, part := range rel.resources {
		for _, image := range part.plan.Images {
			if digest := image.Written().Digest; image.Pin.Image != "" && digest != image.Authored.Digest {
				pins = append(pins, record.NewChartPin(image.Pin, image.Adopted, digest))
			}
		}
		o.counts = o.counts.Plus(r.count(part.plan.Images))
		if r.Inventory {
			o.inventory = append(o.inventory, r.inventory(part)...)
		}
		if part.results = part.plan.Results; r.Complete {
			markIncomplete(part)
		}
		o.results, part.results = append(o.results, aboutRelease(o, part, part.results)...), nil
	}
	slices.SortFunc(pins, func(a, b record.ChartPin) int {
		return cmp.Or(strings.Compare(a.Image, b.Image), strings.Compare(a.Platform, b.Platform), strings.Compare(a.Adopted, b.Adopted), strings.Compare(a.Digest, b.Digest))
	})
	// An update rewrites the whole entry, since a chart that moved may need other patches.
	movesAdopted := slices.ContainsFunc(pins, func(p record.ChartPin) bool { return p.Adopted != "" })
	if r.Scope == Everything || r.checksLock() || r.Scope == PinsOnly && (rel.earlier.Value != nil || movesAdopted) {
		next := o.record
		next.Edits = rel.Edits(entry, slices.Compact(pins))
		r.apply(o, next)
	}
}

// wanted returns a chart's resource with the policy's edits, and without a record.
func (r *run) wanted(o *object) *yamledit.Node {
	for _, image := range o.plan.Images {
		// An image that failed stays as it was, which for a chart is in the earlier post-renderer.
		if image.Failed && image.Earlier != "" {
			image.Failed = false
			image.Resolved(image.Earlier)
		}
	}
	edited := record.Record{Authored: o.current.Node, Edits: r.protect(o, o.plan.Edits())}
	for i := range edited.Edits {
		edited.Edits[i].Owner = ""
	}
	node, err := edited.Apply()
	if err != nil {
		o.plan.Results.Errorf(report.InvalidResource, report.Place{Resource: o.current}, "%v", err)
		return o.current.Node
	}
	return node
}

// withholdPins finds out, before any look-up, which pins the post-renderer cannot
// make. Those images are then neither locked nor counted as verified.
func (rel *release) withholdPins() {
	rel.deliver(func(o *object) *yamledit.Node {
		trial := record.Record{Authored: o.current.Node}
		for _, image := range o.plan.Images {
			if image.Pin.Image != "" && image.Target.Digest == "" && !image.Failed {
				image.Resolved(fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(image.Pin.Image+image.Pin.Platform))))
				trial.Edits = append(trial.Edits, record.Edit{Setting: config.Images, At: image.Site.At, Word: image.Site.Word, Value: yamledit.String(image.Written().String())})
				image.Resolved("")
			}
		}
		node, _ := trial.Apply() // The real edits fail as well, and are reported.
		return cmp.Or(node, o.current.Node)
	})
}

// deliver returns the post-renderer that makes each resource as wanted, as far as
// one can. It sets the resources' outputs, and fails the images that it leaves out.
func (rel *release) deliver(want func(*object) *yamledit.Node) *yamledit.Node {
	rendered, wanted := make([]*yamledit.Node, len(rel.resources)), make([]*yamledit.Node, len(rel.resources))
	for i, part := range rel.resources {
		rendered[i], wanted[i] = part.current.Node, want(part)
	}
	delivery := rel.chart.Deliver(rendered, wanted)
	rel.withheld = append(rel.withheld, delivery.Withheld...)
	for i, part := range rel.resources {
		part.output = delivery.Results[i]
		asked, got := fieldpath.NewEditor(wanted[i]), fieldpath.NewEditor(part.output)
		for _, image := range part.plan.Images {
			if yamledit.Equal(asked.Get(image.Site.At), got.Get(image.Site.At)) {
				continue
			}
			if image.Verify != nil && image.Target.Digest != "" && image.Target.Digest != image.Authored.Digest {
				part.plan.Results.Errorf(report.Unverified, image.Place(),
					"%q must be signed (spec.verify[%d]), but the digest that was checked is withheld: give it in the chart's values", image.Site.Text, image.Verify[0])
			}
			if image.WasCopy() {
				part.plan.Results.Errorf(report.OutOfDate, image.Place(),
					"%q has the digest of another tag, and the right one is withheld: correct it in the chart's values", image.Site.Text)
			}
			image.Failed, image.Earlier = true, ""
		}
	}
	return delivery.Entry
}

// reportWithheld warns of each image whose edit is withheld. The other edits get one
// warning for each resource and reason or, if the release floats, are only counted.
func (rel *release) reportWithheld(o *object) {
	counted, reported := 0, map[[2]string]bool{}
	for _, w := range rel.withheld {
		part := rel.resources[w.Change]
		images := part.imagesAt(w.Edit.At)
		for _, image := range images {
			part.plan.Results.Warnf(report.Unsupported, image.Place(), "%q is left as it is, because %s", image.Site.Text, w.Reason)
		}
		switch key := [2]string{part.current.String(), w.Reason}; {
		case images != nil:
		case w.Reason == chart.Floating:
			counted++
		case !reported[key]:
			reported[key] = true
			part.plan.Results.Warnf(report.Unsupported, report.Place{Resource: part.current}, "the policy's settings are withheld, because %s", w.Reason)
		}
	}
	if rel.chart.Floats != nil {
		o.results.Warnf(report.FloatingChart, report.Place{Resource: o.current}, "%s", rel.chart.FloatingWarning(counted))
	}
}

// imagesAt returns the failed images in a field, or in the text that it holds.
func (o *object) imagesAt(field *fieldpath.Path) (images []*plan.Image) {
	for _, image := range o.plan.Images {
		for at := image.Site.At; at != nil && image.Failed; at = at.Parent() {
			if at.Equal(field) {
				images = append(images, image)
			}
		}
	}
	return images
}
