// Package lock reads an ImageLock, and applies the changes of runs to it.
package lock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const kind = "ImageLock"

// FileName is the name that a lock's file has by default.
const FileName = "berth.lock.yaml"

// Lock is an ImageLock that has been read. It never changes, so runs can share
// it. A nil Lock holds nothing.
type Lock struct {
	// Resource is the lock as it was read.
	Resource *resource.Resource
	// Policy is the name of the policy that it serves, or "" for any.
	Policy string

	// The elements of the lists are kept as nodes, to keep their comments.
	entries map[Key]*yamledit.Node
	proofs  map[Proof]*yamledit.Node
	charts  map[ChartKey]*yamledit.Node
	changed bool

	// rivals has the other side's digest for each entry that is in dispute: see dispute.go.
	rivals         map[Key]string
	disputedCharts map[ChartKey]bool
}

// New returns an empty lock for the named policy, or for any if there is no name.
func New(policy string) *yamledit.Node {
	annotations := yamledit.Map(text(resource.LocalConfig, "true"))
	metadata := yamledit.Map(text("name", cmp.Or(policy, "berth")+"-lock"), yamledit.Field{Key: "annotations", Value: annotations})
	spec := yamledit.Map(text("policy", policy), yamledit.Field{Key: "images", Value: yamledit.List()})
	return yamledit.Map(
		text("apiVersion", resource.APIVersion),
		text("kind", kind),
		yamledit.Field{Key: "metadata", Value: metadata},
		yamledit.Field{Key: "spec", Value: spec},
	)
}

// Is reports whether a resource is a lock, of whatever format.
func Is(r *resource.Resource) bool { return r.Group == resource.Group && r.Kind == kind }

// Find returns the lock among the items that serves a policy, or nil.
func Find(items []*resource.Resource, policy string) (*Lock, report.Results) {
	serving := map[string][]*resource.Resource{}
	for _, r := range items {
		if Is(r) {
			name := fieldpath.Text(r.Node.Get("spec").Get("policy"))
			serving[name] = append(serving[name], r)
		}
	}
	found := serving[policy]
	if found == nil {
		found = serving[""]
	}
	if found == nil {
		return nil, nil
	}
	l, results := Read(found[0])
	for _, r := range found[1:] {
		// Two overlays of one base each bring its lock, under their own prefix.
		isCopy := r.File == "" && yamledit.Equal(r.Node.Get("spec"), found[0].Node.Get("spec"))
		if !isCopy {
			results.Errorf(report.InvalidLock, report.Place{Resource: r, Field: "spec.policy"},
				"this lock and %s both serve the policy %q", found[0], policy).
				Fix("remove one, or give each its own spec.policy")
		}
	}
	return l, results
}

// Read decodes a lock. Where there are errors, it must not be used.
func Read(r *resource.Resource) (*Lock, report.Results) {
	if Is(r) && r.APIVersion != resource.APIVersion {
		var results report.Results
		results.Errorf(report.InvalidLock, report.Place{Resource: r, Field: "apiVersion"},
			"the lock has format %s, and this berth reads %s", r.APIVersion, resource.APIVersion).Fix("upgrade berth")
		return nil, results
	}
	var doc ImageLock
	mistakes := strict.Decode(r.Node, &doc)
	if mistakes != nil {
		return nil, asResults(r, mistakes)
	}
	l := &Lock{
		Resource: r,
		Policy:   doc.Spec.Policy,
		entries:  map[Key]*yamledit.Node{},
		proofs:   map[Proof]*yamledit.Node{},
		charts:   map[ChartKey]*yamledit.Node{},
	}
	return l, asResults(r, l.index(doc.Spec))
}

// index fills the lock's maps with the nodes that its spec was decoded from.
func (l *Lock) index(spec *Spec) strict.Mistakes {
	var mistakes strict.Mistakes
	written := l.Resource.Node.Get("spec")
	for i, entry := range spec.Images {
		digest := l.Digest(entry.Key)
		if digest != "" && digest != entry.Digest {
			mistakes.Addf(fmt.Sprintf("spec.images[%d]", i), "%s is there twice, with different digests", entry.Key).Fix(keepBotsOff)
		}
		l.entries[entry.Key] = written.Get("images").Items()[i]
	}
	for i, proof := range spec.Verified {
		l.proofs[proof] = written.Get("verified").Items()[i]
	}
	for i, chart := range spec.Charts {
		other := l.Chart(chart.ChartKey)
		if other != nil && *other != chart {
			mistakes.Addf(fmt.Sprintf("spec.charts[%d]", i), "%s is there twice, with different archives", chart.ChartKey)
		}
		l.charts[chart.ChartKey] = written.Get("charts").Items()[i]
	}
	return mistakes
}

// asResults adds to each mistake the remedy that suits a file which berth has written.
func asResults(lock *resource.Resource, mistakes strict.Mistakes) report.Results {
	const restore = "restore the lock from version control, or upgrade berth if a newer one wrote it"
	var results report.Results
	for _, mistake := range mistakes {
		result := results.Errorf(report.InvalidLock, report.Place{Resource: lock, Field: mistake.Field}, "%v", mistake.Problem)
		if result.Remedy != "" {
			result.Fix("%s; "+restore, result.Remedy)
		} else {
			result.Fix(restore)
		}
	}
	return results
}

// HasFile reports whether there is a lock with a file to go back to. A host
// that tells which file an item came from also writes it back.
func (l *Lock) HasFile() bool { return l != nil && l.Resource.File != "" }

// Digest returns the locked digest, or "".
func (l *Lock) Digest(k Key) string {
	if l == nil || l.entries[k] == nil {
		return ""
	}
	return l.entries[k].Get("digest").Text()
}

// PositionOf returns the line of an entry, or else that of its sibling.
func (l *Lock) PositionOf(k Key) report.Position {
	return report.Position{File: l.Resource.File, Line: cmp.Or(l.entries[k], l.entries[k.Sibling()]).Line()}
}

// DigestOfTag returns the digest that all entries for a key's image and platform have, or ""
// if there is none or they differ.
func (l *Lock) DigestOfTag(k Key) (digest string) {
	if l == nil {
		return ""
	}
	for other := range l.entries {
		if other.Image != k.Image || other.Platform != k.Platform {
			continue
		}
		if digest != "" && digest != l.Digest(other) {
			return ""
		}
		digest = l.Digest(other)
	}
	return digest
}

// Keys returns the keys of the entries, sorted.
func (l *Lock) Keys() []Key {
	if l == nil {
		return nil
	}
	return slices.SortedFunc(maps.Keys(l.entries), Key.Compare)
}

// OtherTags returns, sorted, the keys that differ from one only in their tag.
func (l *Lock) OtherTags(k Key) (found []Key) {
	if l == nil {
		return nil
	}
	name := imageref.Split(k.Image).Name
	for other := range l.entries {
		hasSameName := strings.HasPrefix(other.Image, name+":")
		if hasSameName && other.Image != k.Image && other.Platform == k.Platform {
			found = append(found, other)
		}
	}
	slices.SortFunc(found, Key.Compare)
	return found
}

// Has reports whether the lock holds a proof.
func (l *Lock) Has(p Proof) bool { return l != nil && l.proofs[p] != nil }

// Len returns the number of images.
func (l *Lock) Len() int {
	if l == nil {
		return 0
	}
	return len(l.entries)
}

// Node returns the lock as it is now. An unchanged one is the node that was read.
func (l *Lock) Node() *yamledit.Node {
	root := l.Resource.Node
	if !l.changed {
		return root
	}
	spec := root.Get("spec")
	spec = spec.With("images", spec.Get("images").WithItems(sorted(l.entries, Key.Compare)))
	spec = withList(spec, "verified", sorted(l.proofs, Proof.compare))
	spec = withList(spec, "charts", sorted(l.charts, ChartKey.Compare))
	return root.With("spec", spec)
}

// withList leaves an empty list out.
func withList(spec *yamledit.Node, key string, items []*yamledit.Node) *yamledit.Node {
	if items == nil {
		return spec.With(key, nil)
	}
	return spec.With(key, spec.Get(key).WithItems(items))
}

func sorted[K comparable](items map[K]*yamledit.Node, compare func(K, K) int) []*yamledit.Node {
	var nodes []*yamledit.Node
	for _, key := range slices.SortedFunc(maps.Keys(items), compare) {
		nodes = append(nodes, items[key])
	}
	return nodes
}
