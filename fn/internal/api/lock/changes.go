package lock

import (
	"maps"
	"slices"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Changes is what one or more runs want a lock to hold.
type Changes struct {
	// Pins, Proofs and Charts are all that the runs used, whether the lock had them or not.
	Pins   map[Key]string
	Proofs map[Proof]bool
	Charts map[ChartKey]Chart
	// Retired are the digests that pins have moved away from.
	Retired map[string]bool
}

// NewChanges returns changes that are empty, and can be added to.
func NewChanges() Changes {
	return Changes{Pins: map[Key]string{}, Proofs: map[Proof]bool{}, Charts: map[ChartKey]Chart{}, Retired: map[string]bool{}}
}

// Add adds the changes of another run.
func (c Changes) Add(other Changes) {
	maps.Copy(c.Pins, other.Pins)
	maps.Copy(c.Proofs, other.Proofs)
	maps.Copy(c.Charts, other.Charts)
	maps.Copy(c.Retired, other.Retired)
}

// With returns the lock with the pins and proofs of c. The unused proofs of a
// retired digest are dropped, unless an entry still has that digest.
func (l *Lock) With(c Changes) *Lock {
	next := l.clone()
	for key, digest := range c.Pins {
		if next.entries[key] == nil {
			next.entries[key] = key.node()
		}
		if next.Digest(key) != digest {
			next.entries[key], next.changed = next.entries[key].With("digest", yamledit.String(digest)), true
		}
	}
	for proof := range c.Proofs {
		if !next.Has(proof) {
			next.proofs[proof], next.changed = proof.node(), true
		}
	}
	for key, chart := range c.Charts {
		if old := next.Chart(key); old == nil || *old != chart {
			next.charts[key], next.changed = chart.into(next.charts[key]), true
		}
	}
	retired := maps.Clone(c.Retired)
	for key := range next.entries {
		delete(retired, next.Digest(key))
	}
	maps.DeleteFunc(next.proofs, func(p Proof, _ *yamledit.Node) bool { return retired[p.Digest] && !c.Proofs[p] })
	return next
}

// Only returns the lock without the entries and proofs that c does not use.
func (l *Lock) Only(c Changes) *Lock {
	next := l.clone()
	maps.DeleteFunc(next.entries, func(k Key, _ *yamledit.Node) bool { return c.Pins[k] == "" })
	maps.DeleteFunc(next.proofs, func(p Proof, _ *yamledit.Node) bool { return !c.Proofs[p] })
	maps.DeleteFunc(next.charts, func(k ChartKey, _ *yamledit.Node) bool { return c.Charts[k].Digest == "" })
	next.changed = l.changed || len(next.entries) < len(l.entries) || len(next.proofs) < len(l.proofs) || len(next.charts) < len(l.charts)
	return next
}

// WithoutReplaced returns the lock without the entries that c does not use, and whose sibling is
// new since an earlier version of the lock.
func (l *Lock) WithoutReplaced(c Changes, earlier *Lock) *Lock {
	next := l.clone()
	maps.DeleteFunc(next.entries, func(k Key, _ *yamledit.Node) bool {
		return c.Pins[k] == "" && c.Pins[k.Sibling()] != "" && earlier.Digest(k.Sibling()) == ""
	})
	next.changed = l.changed || len(next.entries) < len(l.entries)
	return next
}

// Merge returns theirs with what ours has changed, where both started as base. It
// fails if they have changed one entry in different ways.
func Merge(base, ours, theirs *Lock) (merged *Lock, ok bool) {
	merged = theirs.clone()
	merged.changed = ours.changed
	return merged, merge(base.entries, ours.entries, merged.entries) && merge(base.proofs, ours.proofs, merged.proofs) &&
		merge(base.charts, ours.charts, merged.charts)
}

func merge[K comparable](base, ours, theirs map[K]*yamledit.Node) bool {
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(base)), maps.Keys(ours)) {
		switch {
		case yamledit.Equal(ours[key], base[key]), yamledit.Equal(ours[key], theirs[key]):
		case !yamledit.Equal(theirs[key], base[key]):
			return false
		case ours[key] == nil:
			delete(theirs, key)
		default:
			theirs[key] = ours[key]
		}
	}
	return true
}

func (l *Lock) clone() *Lock {
	next := *l
	next.entries, next.proofs, next.charts = maps.Clone(l.entries), maps.Clone(l.proofs), maps.Clone(l.charts)
	return &next
}
