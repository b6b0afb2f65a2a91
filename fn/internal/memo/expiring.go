package memo

import (
	"context"
	"maps"
	"math"
	"sync"
	"time"
)

// These are the two extremes of a value's lifetime.
const (
	// NotShared gives a value only to the caller that has computed it. That suits a failure which
	// may be due to that caller's own deadline.
	NotShared = time.Duration(0)
	// Forever is for a value that does not expire.
	Forever = time.Duration(math.MaxInt64)
)

// sweepInterval is the least time between two searches for expired values.
const sweepInterval = time.Minute

// Expiring keeps each value for a time that is chosen when the value is computed. Expired
// values are dropped as new ones are added, so it holds only what was asked for lately.
// The zero value is ready to use, and is safe for concurrent use.
type Expiring[K comparable, V any] struct {
	mu        sync.Mutex
	entries   map[K]*entry[V]
	lastSweep time.Time
}

// entry is the value for one key. It is in the map from the moment that its computation begins.
type entry[V any] struct {
	// done is closed once the other fields are set. They do not change after that.
	done     chan struct{}
	value    V
	computed time.Time
	lifetime time.Duration
}

// Get returns the value for key, and computes it if there is none. compute also returns the
// value's lifetime, which counts from the end of the computation.
//
// A caller that comes while the value is being computed waits. It gets ok == false if ctx ends
// first, or if the lifetime turns out to be NotShared or less. It can then compute a value for
// itself, or call Get again so that the callers take turns.
func (m *Expiring[K, V]) Get(ctx context.Context, key K, compute func() (V, time.Duration)) (value V, ok bool) {
	e, isNew := m.findOrAdd(key)
	if !isNew {
		return e.wait(ctx)
	}
	// No lock is needed, because other callers read the entry only after done is closed. If compute
	// panics, the lifetime stays NotShared, so the next caller computes the value.
	defer close(e.done)
	e.value, e.lifetime = compute()
	e.computed = time.Now()
	return e.value, true
}

// Lookup is like Get, but never computes a value. It returns ok == false if the key has none. Like
// Get, it waits for a value that another caller is computing.
func (m *Expiring[K, V]) Lookup(ctx context.Context, key K) (value V, ok bool) {
	e := m.find(key)
	if e == nil {
		return value, false
	}
	return e.wait(ctx)
}

// Has reports whether the key has a value, or one is being computed. It does not wait.
func (m *Expiring[K, V]) Has(key K) bool {
	return m.find(key) != nil
}

// Forget drops the key's value, even one that is still being computed. The next Get
// therefore returns a value whose computation began after Forget was called.
func (m *Expiring[K, V]) Forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
}

// ForgetIf drops the key's value if it has been computed and isStale returns true for it. For
// example, many callers may find the same token refused. If each tests for that token, only the
// first drops it, and its replacement stays. isStale runs under the lock, so it must not use m.
func (m *Expiring[K, V]) ForgetIf(key K, isStale func(V) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.entries[key]
	if e != nil && e.isDone() && isStale(e.value) {
		delete(m.entries, key)
	}
}

// find returns the key's entry, or nil if it has none or that has expired.
func (m *Expiring[K, V]) find(key K) *entry[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.entries[key]
	if e == nil || e.hasExpired() {
		return nil
	}
	return e
}

// findOrAdd returns the key's entry. If isNew is true, the caller must fill the entry and close its
// done channel. Before adding an entry, findOrAdd drops the expired ones, at most once in sweepInterval.
func (m *Expiring[K, V]) findOrAdd(key K) (e *entry[V], isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e = m.entries[key]
	if e != nil && !e.hasExpired() {
		return e, false
	}
	if m.entries == nil {
		m.entries = map[K]*entry[V]{}
	}
	if time.Since(m.lastSweep) >= sweepInterval {
		maps.DeleteFunc(m.entries, func(_ K, e *entry[V]) bool { return e.hasExpired() })
		m.lastSweep = time.Now()
	}
	e = &entry[V]{done: make(chan struct{})}
	m.entries[key] = e
	return e, true
}

func (e *entry[V]) isDone() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

func (e *entry[V]) hasExpired() bool {
	return e.isDone() && time.Since(e.computed) >= e.lifetime
}

// wait returns the value once it has been computed. ok is false if ctx ends first, or if the value
// is not shared.
func (e *entry[V]) wait(ctx context.Context) (value V, ok bool) {
	select {
	case <-e.done:
	case <-ctx.Done():
	}
	if !e.isDone() || e.lifetime <= NotShared {
		return value, false
	}
	return e.value, true
}
