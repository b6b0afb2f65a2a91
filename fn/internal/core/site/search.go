package site

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/core/crd"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Finder finds workloads. It is safe for concurrent use.
type Finder struct {
	kinds    []config.Kind
	embedded []embeddedEntry
	discover bool
	crds     *crd.Set
}

// NewFinder returns a finder for the catalog and the policy's additions to it.
func NewFinder(spec *config.Spec) *Finder {
	return &Finder{kinds: spec.Kinds, embedded: slices.Concat(entriesOf(spec.Embedded, byPolicy), catalogEntries()), discover: spec.Discover}
}

// Find returns the workload of r, then those of the resources embedded in it. It fails if they
// have too many sites.
func (f *Finder) Find(r *resource.Resource) ([]*Workload, error) {
	workloads := f.find(r, fieldpath.Root(r.Node), nesting{})
	f.markDiscoverable(r, workloads)
	return workloads, checkSize(workloads)
}

func (f *Finder) find(r *resource.Resource, at *fieldpath.Path, n nesting) []*Workload {
	w := &Workload{Resource: r, At: at}
	s := search{Workload: w, finder: f, nesting: n}
	w.Kinds, s.inCatalog = f.kindsOf(r)
	s.run()
	return append([]*Workload{w}, s.inner...)
}

// kindsOf returns the policy's entries for a resource's kind or, if it has none, the catalog's.
func (f *Finder) kindsOf(r *resource.Resource) (kinds []*config.Kind, inCatalog bool) {
	if kinds = f.describing(r); kinds != nil {
		return kinds, false
	}
	kinds = builtin().describing(r)
	return kinds, kinds != nil
}

func isOpaque(kinds []*config.Kind) bool {
	return slices.ContainsFunc(kinds, func(k *config.Kind) bool { return k.Opaque })
}

// nesting says how a resource is embedded as text in others.
type nesting struct {
	depth int
	// needs are the embedded entries that the policy lacks to reach the resource.
	needs []string
}

// search is the state of finding one workload.
type search struct {
	*Workload
	nesting
	discovery
	finder    *Finder
	inCatalog bool
	inner     []*Workload

	// shapes are the pod specs that byShape found.
	shapes []*fieldpath.Path
	// wrapped are the whole resources that byShape found inside this one.
	wrapped []*fieldpath.Path
	// onlyImages remembers the answers of leadsOnlyToImages.
	onlyImages map[string]bool
	// done holds the places that have been dealt with, which later steps skip. A YAML alias
	// puts one node in several places, so each node has a list of paths.
	done map[*yamledit.Node][]*fieldpath.Path
}

func (s *search) run() {
	if isOpaque(s.Kinds) {
		return
	}
	defer s.stopAtLimit()
	s.done = map[*yamledit.Node][]*fieldpath.Path{}
	s.described()
	s.credit(describedBy(s.inCatalog))
	if s.Kinds == nil {
		s.infer()
		s.byShape()
		s.credit(byShape)
	}
	s.operators()
	s.resolvedInCluster()
	s.embedded(s.finder.embedded)
	s.repeats()
	s.handedOn()
	s.byName()
	s.uncovered()
	s.finishDiscovery()
	s.chooseForms()
	s.agreeOnFields()
	for _, c := range s.Containers {
		c.variables, c.flags = nil, nil
	}
}

// claim marks a place as dealt with, and reports whether it was not before.
func (s *search) claim(at *fieldpath.Path) bool {
	if s.claimed(at) {
		return false
	}
	s.done[at.Node] = append(s.done[at.Node], at)
	return true
}

func (s *search) claimed(at *fieldpath.Path) bool {
	return slices.ContainsFunc(s.done[at.Node], at.Equal)
}

// expect reports whether the value at a place has the wanted kind. If not, it notes the value
// as invalid, unless it is absent or null.
func (s *search) expect(at *fieldpath.Path, want yamledit.Kind) bool {
	ok := at.Node.Kind() == want && (want != yamledit.Scalar || at.Node.IsString())
	if !ok && at.IsSet() {
		s.wrongKind(at, want)
	}
	return ok
}

// blocked is expect as a fieldpath.Obstacle.
func (s *search) blocked(at *fieldpath.Path, want yamledit.Kind) { s.expect(at, want) }

func (s *search) wrongKind(at *fieldpath.Path, want yamledit.Kind) {
	s.addInvalid(InvalidValue{At: at, Want: want})
}

func (s *search) addInvalid(v InvalidValue) {
	if !slices.ContainsFunc(s.Invalid, func(f InvalidValue) bool { return f.At.Equal(v.At) }) {
		note(s, &s.Invalid, v)
	}
}

// all returns the values of one kind that the patterns lead to.
func (s *search) all(from *fieldpath.Path, want yamledit.Kind, patterns ...fieldpath.Pattern) []*fieldpath.Path {
	var found []*fieldpath.Path
	for _, p := range patterns {
		if !p.IsZero() {
			found = append(found, p.Find(from, s.blocked)...)
		}
	}
	return slices.DeleteFunc(found, func(at *fieldpath.Path) bool { return !s.expect(at, want) })
}
