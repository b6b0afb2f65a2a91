package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Finder finds workloads. It is safe for concurrent use.
type Finder struct {
	// kinds are the policy's descriptions, which say where a kind keeps its images and pods.
	kinds []config.Kind
	// embedded are the entries of the policy's list "embedded", followed by those of the catalog's.
	embedded []embeddedEntry
	// discover is the policy's option of that name.
	discover bool
	// crds are the CRDs from which discover infers descriptions. It may be nil.
	crds *crd.Set
}

// NewFinder returns a finder for the catalog and the policy's additions to it.
func NewFinder(spec *config.Spec) *Finder {
	return &Finder{
		kinds:    spec.Kinds,
		embedded: slices.Concat(entriesOf(spec.Embedded, byPolicy), catalogEntries()),
		discover: spec.Discover,
	}
}

// WithCRDs returns a finder that infers from these CRDs in preference to package crd's table.
func (f *Finder) WithCRDs(crds *crd.Set) *Finder {
	with := *f
	with.crds = crds
	return &with
}

// Find returns the workload of r, then those of the resources embedded in it. It fails if they
// have too many sites.
func (f *Finder) Find(r *resource.Resource) ([]*Workload, error) {
	workloads := f.findOutermost(r)
	if !f.discover && slices.ContainsFunc(workloads, hasUncovered) {
		f.markDiscoverable(r, workloads)
	}
	return workloads, checkSize(workloads)
}

// findOutermost searches a resource that is not text in another.
func (f *Finder) findOutermost(r *resource.Resource) []*Workload {
	return f.find(r, fieldpath.Root(r.Node), nesting{})
}

// find searches the resource that stands at a place, which may lie in another resource's text.
func (f *Finder) find(r *resource.Resource, at *fieldpath.Path, n nesting) []*Workload {
	w := &Workload{Resource: r, At: at}
	s := search{Workload: w, finder: f, nesting: n}
	w.Kinds, s.describedBy = f.kindsOf(r)
	if !w.isDescribed() {
		s.inference, w.UnreadCRD = f.infer(r)
	}
	s.run()
	return append([]*Workload{w}, s.textWorkloads...)
}

// kindsOf returns the policy's descriptions of a resource's kind or, if it has none, the catalog's.
// The second result says which. It is notFound if neither describes the kind.
func (f *Finder) kindsOf(r *resource.Resource) ([]*config.Kind, FoundBy) {
	var kinds []*config.Kind
	for i := range f.kinds {
		if describes(&f.kinds[i], r) {
			kinds = append(kinds, &f.kinds[i])
		}
	}
	if kinds != nil {
		return kinds, byPolicy
	}
	kinds = builtinCatalog().describing(r)
	if kinds != nil {
		return kinds, byCatalog
	}
	return nil, notFound
}

// hasDescription reports whether the policy or the catalog describes a resource's kind.
func (f *Finder) hasDescription(r *resource.Resource) bool {
	kinds, _ := f.kindsOf(r)
	return kinds != nil
}

func describes(k *config.Kind, r *resource.Resource) bool {
	if !imageref.Glob(k.Kind, r.Kind) || !imageref.Glob(k.Group, r.Group) {
		return false
	}
	return k.Versions == nil || slices.Contains(k.Versions, r.Version)
}

// isOpaque reports whether a description says that nothing in the kind is an image to pin.
func isOpaque(kinds []*config.Kind) bool {
	return slices.ContainsFunc(kinds, func(k *config.Kind) bool { return k.Opaque })
}

func hasUncovered(w *Workload) bool {
	return slices.ContainsFunc(w.Uneditable, UneditableImage.isUncovered)
}

// markDiscoverable marks the images that are only reported but that discover would edit, so that
// their warnings can suggest discover. It finds out by searching the resource again, with discover
// on.
func (f *Finder) markDiscoverable(r *resource.Resource, workloads []*Workload) {
	withDiscover := *f
	withDiscover.discover = true

	type imageAt struct{ path, image string }
	editable := map[imageAt]bool{}
	for _, w := range withDiscover.findOutermost(r) {
		for _, image := range w.Images {
			// Discover finds an image in text at a path such as data.config[doc=0].image.
			// Without discover, it may be reported at the string as a whole, data.config.
			path := image.At.String()
			stringPath, _, _ := strings.Cut(path, "[doc=")
			editable[imageAt{path: path, image: image.Text}] = !image.isWithheld()
			editable[imageAt{path: stringPath, image: image.Text}] = !image.isWithheld()
		}
	}
	for _, w := range workloads {
		for i, u := range w.Uneditable {
			w.Uneditable[i].Discoverable = editable[imageAt{path: u.At.String(), image: u.Image}]
		}
	}
}
