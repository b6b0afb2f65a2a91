// Package memo computes the value for each key once, however many goroutines ask for it.
//
// Use Map for values that stay true for as long as they are needed, and Expiring for
// answers from the network in a program that keeps running.
package memo

import (
	"sync"
	"sync/atomic"
)

// Map keeps every value for as long as the Map lives. The zero value is ready to use,
// and is safe for concurrent use.
type Map[K comparable, V any] struct {
	mu    sync.RWMutex
	cells map[K]*cell[V]
}

// cell is the value for one key. Each cell has its own lock, so that a slow computation does not
// hold up other keys. done is set after value, which can from then on be read without the lock.
type cell[V any] struct {
	computing sync.Mutex
	done      atomic.Bool
	value     V
}

// Get returns the value for key. The first caller computes the value, and callers that come
// meanwhile wait. compute may ask the Map for other keys, but asking for the same key would
// deadlock. If compute panics, the next caller computes the value.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	c := m.findOrAdd(key)
	if c.done.Load() {
		return c.value
	}
	c.computing.Lock()
	defer c.computing.Unlock()
	if !c.done.Load() {
		c.value = compute()
		c.done.Store(true)
	}
	return c.value
}

// findOrAdd returns the key's cell, and adds an empty one if there is none.
func (m *Map[K, V]) findOrAdd(key K) *cell[V] {
	m.mu.RLock()
	c := m.cells[key]
	m.mu.RUnlock()
	if c != nil {
		return c
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cells == nil {
		m.cells = map[K]*cell[V]{}
	}
	if m.cells[key] == nil { // Another caller may have added the cell between the two locks.
		m.cells[key] = &cell[V]{}
	}
	return m.cells[key]
}
