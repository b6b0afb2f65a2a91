package chart

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// The reasons for which an edit is withheld. Each completes the sentence "The edit
// is withheld, because".
const (
	Floating = "a patch could fail the release or hold an old image when the chart renders something else: see the FloatingChart warning"

	keptFromHooks = "postRenderStrategy is nohooks, so no post-renderer gets this hook: remove that field, or set the same through the chart's values"
	changesAlways = "the patch would rest on text that only the cluster knows, such as a random name: set the same through the chart's values"
	endsOpenly    = "this text ends its YAML document, and versions of Helm disagree on its last line break, so a patch could fail the release: set the same through the chart's values"
	dropsLocal    = "a post-renderer would drop the chart's resources that are marked " + resource.LocalConfig + ": set the same through the chart's values"
	revealsSecret = "the patch would have to repeat what a Secret holds: set the same through the chart's values"
	revealsValues = "the patch would have to repeat text that may hold the release's values: set the same through those values"
)

// Delivery is how the edits of a chart's resources reach the cluster.
type Delivery struct {
	// Entry goes at the end of spec.postRenderers. It is nil if there is nothing to do.
	Entry *yamledit.Node
	// Results has each resource as the entry leaves it.
	Results []*yamledit.Node
	// Withheld are the edits that the entry does not make.
	Withheld []patch.Refusal
}

// Deliver returns the post-renderer that turns the rendered resources into the
// wanted ones, as far as that can safely be done.
func (r *Release) Deliver(rendered, wanted []*yamledit.Node) Delivery {
	var d Delivery
	all := make([]patch.Change, len(rendered))
	for i, node := range rendered {
		all[i] = patch.Change{Resource: resource.New(node), Edits: patch.Diff(node, wanted[i])}
	}
	hasLocal := slices.ContainsFunc(all, func(c patch.Change) bool { return r.Reaches(c.Resource) && c.Resource.IsMarkedLocal() })
	// A resource that the entry must not see is left empty, so that the indexes stay.
	reached := slices.Repeat([]patch.Change{{Resource: &resource.Resource{}}}, len(all))
	for i, change := range all {
		switch {
		case !r.Reaches(change.Resource):
			d.withhold(i, keptFromHooks, change.Edits...)
		case hasLocal:
			d.withhold(i, dropsLocal, change.Edits...)
		default:
			reached[i] = change
		}
	}
	images, rest := patch.Images(reached)
	for _, hook := range r.Hazards.IdleHooks {
		if r.Reaches(hook) {
			rest = append(rest, patch.Change{Resource: hook})
		}
	}
	patches := r.patches(rest, &d)

	for i, change := range all {
		change.Edits = slices.DeleteFunc(change.Edits, func(e patch.Edit) bool {
			return slices.ContainsFunc(d.Withheld, func(w patch.Refusal) bool { return w.Change == i && w.Edit == e })
		})
		d.Results = append(d.Results, change.Result())
	}
	if len(images)+len(patches) > 0 {
		d.Entry = sortedKeys(yamledit.Map(yamledit.Field{Key: "kustomize", Value: yamledit.Map(list("images", images), list("patches", patches))}))
	}
	return d
}

func (d *Delivery) withhold(change int, reason string, edits ...patch.Edit) {
	for _, e := range edits {
		d.Withheld = append(d.Withheld, patch.Refusal{Change: change, Edit: e, Reason: reason})
	}
}

// patches returns the patches for the edits that no entry of images makes.
func (r *Release) patches(changes []patch.Change, d *Delivery) (entries []*yamledit.Node) {
	for i, change := range changes {
		change.Edits = r.safeEdits(change, i, d)
		if !strings.Contains(change.Resource.Name, Unknown) {
			changes[i] = change
			continue
		}
		// A target with a wildcard is never shared, since it could match another kind's resource.
		changes[i].Edits = nil
		if matchesAnother(changes, i) {
			d.withhold(i, changesAlways, change.Edits...)
			continue
		}
		own, _ := r.write(change)
		for _, entry := range own {
			entries = append(entries, entry.With("target", entry.Get("target").With("name", yamledit.String(namePattern(change.Resource.Name)))))
		}
	}
	shared, refusals := r.write(changes...)
	d.Withheld = append(d.Withheld, refusals...)
	return append(shared, entries...)
}

// write returns JSON patches or, if the release floats, merge patches.
func (r *Release) write(changes ...patch.Change) ([]*yamledit.Node, []patch.Refusal) {
	if r.Floats != nil {
		return patch.Merges(changes, Floating)
	}
	return patch.Patches(changes)
}

// safeEdits writes a patch for each edit of the i-th resource alone, and withholds
// the edit if there is an objection to that patch. It returns the others.
func (r *Release) safeEdits(change patch.Change, i int, d *Delivery) (safe []patch.Edit) {
	for _, e := range change.Edits {
		alone, refusals := r.write(patch.Change{Resource: change.Resource, Edits: []patch.Edit{e}})
		if refusals != nil {
			d.withhold(i, refusals[0].Reason, e)
		} else if reason := r.objection(alone[0].Get("patch").Text(), change.Resource, e); reason != "" {
			d.withhold(i, reason, e)
		} else {
			safe = append(safe, e)
		}
	}
	return safe
}

func namePattern(name string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(name), regexp.QuoteMeta(Unknown), ".*")
}

// matchesAnother reports whether the pattern for a resource's name also fits
// another resource of its kind.
func matchesAnother(changes []patch.Change, i int) bool {
	own := changes[i].Resource
	pattern := regexp.MustCompile("^" + namePattern(own.Name) + "$")
	return slices.ContainsFunc(changes, func(c patch.Change) bool {
		return c.Resource != own && c.Resource.Kind == own.Kind && pattern.MatchString(c.Resource.Name)
	})
}

// flagOrVariable matches a bare prefix such as --image=, which holds no value.
var flagOrVariable = regexp.MustCompile(`^\s*([\w.-]+[= ])?\s*$`)

// objection returns why the patch for one edit must not be written, or "". A JSON
// patch repeats the whole string that it changes, such as a ConfigMap's file,
// and a merge patch the whole list that it adds to.
func (r *Release) objection(text string, target *resource.Resource, e patch.Edit) string {
	if strings.Contains(text, Unknown[1:]) { // The $ may be escaped.
		return changesAlways
	}
	if target.Kind == "Secret" && target.Group == "" {
		return revealsSecret
	}
	if r.Floats != nil && e.Appends && r.holdsSecret(e.At.Node.JSON()) {
		return revealsValues
	}
	steps, _ := yamledit.ParseEmbedded(text)
	for _, step := range steps[0].Items() {
		path, old := step.Get("path").Text(), fieldpath.Text(step.Get("value"))
		// Names and pull policies say nothing that has to be kept secret.
		if step.Get("op").Text() != "test" || strings.HasSuffix(path, "/name") || strings.HasSuffix(strings.ToLower(path), "pullpolicy") {
			continue
		}
		if slices.Contains(r.Hazards.OpenTexts, old) {
			return endsOpenly
		}
		if old == e.At.Node.Text() {
			old = withoutChangedWords(old, e.Value.Text())
			if flagOrVariable.MatchString(old) {
				continue
			}
		}
		if r.mayReveal(old) {
			return revealsValues
		}
	}
	return ""
}

// withoutChangedWords returns a string without the images that an edit replaces.
func withoutChangedWords(old, edited string) string {
	kept := map[string]bool{}
	for word := range imageref.Words(edited) {
		kept[word.Text] = true
	}
	for _, word := range slices.Backward(slices.Collect(imageref.Words(old))) {
		if !kept[word.Text] {
			old = old[:word.Offset] + old[word.End():]
		}
	}
	return old
}

// mayReveal reports whether a text may hold one of the values. If some come from a
// Secret, any text may, since a template can encode them in any way.
func (r *Release) mayReveal(text string) bool {
	return r.HasSecrets() || holdsOne(text, r.Texts())
}

// FloatingWarning words what it means that the release floats.
func (r *Release) FloatingWarning(withheld int) string {
	var causes, remedies []string
	for _, float := range r.Floats {
		if causes = append(causes, float.Cause); !slices.Contains(remedies, float.Remedy) {
			remedies = append(remedies, float.Remedy)
		}
	}
	others := ""
	if withheld == 1 {
		others = ". It withholds 1 other edit, such as a pull policy"
	} else if withheld > 1 {
		others = fmt.Sprintf(". It withholds %d other edits, such as pull policies", withheld)
	}
	return fmt.Sprintf("the cluster may render something else, since %s. So berth writes only pins that are tied to their tag, and merge patches, "+
		"which hold the chart's own tolerations as they are until `berth update`%s: %s",
		strings.Join(causes, ", and "), others, strings.Join(remedies, ", and "))
}

func list(key string, items []*yamledit.Node) yamledit.Field {
	if items == nil {
		return yamledit.Field{Key: key}
	}
	return yamledit.Field{Key: key, Value: yamledit.List(items...)}
}

// sortedKeys orders keys as kustomize does, so that the record of the entry is
// the same before and after a build.
func sortedKeys(n *yamledit.Node) *yamledit.Node {
	switch n.Kind() {
	case yamledit.Mapping:
		var fields []yamledit.Field
		for key, value := range n.Fields() {
			fields = append(fields, yamledit.Field{Key: key, Value: sortedKeys(value)})
		}
		slices.SortFunc(fields, func(a, b yamledit.Field) int { return strings.Compare(a.Key, b.Key) })
		return yamledit.Map(fields...)
	case yamledit.Sequence:
		items := slices.Clone(n.Items())
		for i := range items {
			items[i] = sortedKeys(items[i])
		}
		return yamledit.List(items...)
	}
	return n
}
