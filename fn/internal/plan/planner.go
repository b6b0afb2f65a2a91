// Package plan decides what a policy means for a resource.
//
// It works in two steps, both pure. Planner.Plan says which images need a
// digest. Once the caller has filled those in, Plan.Edits gives every edit.
package plan

import (
	"fmt"
	"path"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/fieldpath"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/site"
	"berth.fn/berth/fn/internal/yamledit"
)

// Planner holds a policy, ready to apply. It is safe for concurrent use.
type Planner struct {
	policy *config.WorkloadPolicy
	finder *site.Finder
	// sources are the components and then the spec, and selectors are theirs.
	sources   []*source
	selectors config.SelectorList
	// patterns are those of all image rules, once each, at the positions given.
	patterns  imageref.PatternList
	positions map[string]int
	verify    imageref.PatternList

	// items are all resources as authored, for what one means to another.
	items      []*resource.Resource
	byName     func() map[[2]string][]*resource.Resource
	patchFiles map[string]bool
	variables  sync.Map // from a variable's name to whether any container sets it
	valid      sync.Map // the images known to be valid
}

// source is a component or the spec: somewhere that settings come from.
type source struct {
	*config.Settings
	// component is nil for the spec.
	component *config.Component
	field     string
	// rules leads from a pattern's position to the first rule that has it.
	rules   map[int]int
	pins    bool
	entries [len(config.PodSettings)]entries
}

// NewPlanner returns a planner for the given resources.
func NewPlanner(policy *config.WorkloadPolicy, items []*resource.Resource) *Planner {
	spec := &policy.Spec
	p := &Planner{policy: policy, finder: site.NewFinder(spec), positions: map[string]int{}, items: items, patchFiles: patchFiles(items)}
	for i := range spec.Components {
		c := &spec.Components[i]
		p.addSource(&source{Settings: &c.Settings, component: c, field: fmt.Sprintf("spec.components[%d]", i)}, c.Select)
	}
	p.addSource(&source{Settings: &spec.Settings, field: "spec"}, nil)
	for _, v := range spec.Verify {
		p.verify.Add(v.Match)
	}
	p.byName = sync.OnceValue(func() map[[2]string][]*resource.Resource {
		index := map[[2]string][]*resource.Resource{}
		for _, r := range items {
			for _, name := range r.Names() {
				index[[2]string{r.Kind, name}] = append(index[[2]string{r.Kind, name}], r)
			}
		}
		return index
	})
	return p
}

func (p *Planner) addSource(s *source, selector *config.Selector) {
	s.rules = make(map[int]int, len(s.Images))
	for i, rule := range slices.Backward(s.Images) {
		pattern := rule.Match.String()
		if _, known := p.positions[pattern]; !known {
			p.positions[pattern] = len(p.positions)
			p.patterns.Add(rule.Match)
		}
		s.rules[p.positions[pattern]] = i
		s.pins = s.pins || rule.Pins()
	}
	for i, setting := range config.PodSettings {
		s.entries[i] = wantedEntries(setting, s.Settings)
	}
	p.sources = append(p.sources, s)
	p.selectors.Add(selector)
}

// firstRule returns the first image rule that has one of these patterns, or nil.
func (s *source) firstRule(patterns []int) *config.ImageRule {
	first := len(s.Images)
	for _, pattern := range patterns {
		if i, ok := s.rules[pattern]; ok {
			first = min(first, i)
		}
	}
	if first == len(s.Images) {
		return nil
	}
	return &s.Images[first]
}

// parse is imageref.Parse, which is slow, for images that come up again and again.
func (p *Planner) parse(image string) (imageref.Ref, error) {
	if _, ok := p.valid.Load(image); ok {
		return imageref.Split(image), nil
	}
	ref, err := imageref.Parse(image)
	if err == nil {
		p.valid.Store(image, true)
	}
	return ref, err
}

// verifiers returns the positions of the verify entries that match any of an
// image's names. A name in a mirror also stands for the original.
func (p *Planner) verifiers(names ...imageref.Ref) []int {
	var matching []int
	for _, name := range names {
		for _, ref := range append(p.policy.Spec.Registries.Mirrored(name), name) {
			matching = append(matching, p.verify.Matching(ref)...)
		}
	}
	slices.Sort(matching)
	return slices.Compact(matching)
}

// Named returns the items of a kind that have, or had, a name.
func (p *Planner) Named(kind, name string) []*resource.Resource {
	return p.byName()[[2]string{kind, name}]
}

// setsVariable reports whether any container among the items sets a variable.
func (p *Planner) setsVariable(name string) bool {
	if set, ok := p.variables.Load(name); ok {
		return set == true
	}
	pattern, err := fieldpath.Parse(fmt.Sprintf("spec.template.spec.containers[].env[name=%q]", name))
	set := err == nil && slices.ContainsFunc(p.items, func(r *resource.Resource) bool {
		return pattern.Find(fieldpath.Root(r.Node), nil) != nil
	})
	p.variables.Store(name, set)
	return set
}

// patchFiles returns the files that kustomizations among the items use as patches.
func patchFiles(items []*resource.Resource) map[string]bool {
	files := map[string]bool{}
	for _, r := range items {
		if r.Group != "kustomize.config.k8s.io" || r.File == "" {
			continue
		}
		for _, patch := range slices.Concat(r.Node.Get("patches").Items(), r.Node.Get("patchesStrategicMerge").Items()) {
			if patch.Kind() == yamledit.Mapping {
				patch = patch.Get("path")
			}
			files[path.Join(path.Dir(r.File), fieldpath.Text(patch))] = true
		}
	}
	return files
}

// Unmatched reports the components and renaming rules that none of the plans
// had a use for. A plan may be nil.
func (p *Planner) Unmatched(plans []*Plan) report.Results {
	selected, decided := map[*source]bool{}, map[*config.ImageRule]bool{}
	for _, plan := range plans {
		if plan == nil {
			continue
		}
		for _, s := range plan.selected {
			selected[s] = true
		}
		for _, image := range plan.Images {
			decided[image.Rule] = true
		}
	}
	var results report.Results
	for _, s := range p.sources {
		if s.component != nil && !selected[s] {
			if !s.component.Optional {
				results.Errorf(report.NoMatch, p.policy.Place(s.field+".select"),
					"the component %q selects nothing that it can act on: correct its selector (`berth list` shows what there is), or set optional: true", s.component.Name)
			}
			continue
		}
		for i := range s.Images {
			if rule := &s.Images[i]; !decided[rule] && rule.NewName+rule.NewTag+rule.Digest != "" {
				results.Warnf(report.NoMatch, p.policy.Place(fmt.Sprintf("%s.images[%d].match", s.field, i)),
					"the rule for %q decides no image: correct the pattern, or put the rule before one that matches first", rule.Match)
			}
		}
	}
	return results
}
