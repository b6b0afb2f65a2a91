package kustomize

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// headroom is how much garbage may pile up beside a small heap.
	headroom = 128 << 20
	// smallestHeap is the size below which Go's collector does not scale its goal.
	smallestHeap = 4 << 20
	// usualPercent is Go's default for GOGC.
	usualPercent = 100
)

// AllowGarbage has Go collect garbage less often, until restore is called. It does nothing if the
// user has set GOGC.
//
// kustomize allocates far more than it keeps. With a small heap, a series of builds spends half
// of its time in the collector. A fixed, high GOGC would multiply a large heap too, so the
// percentage is set anew after each collection.
func AllowGarbage() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	p := &pacer{before: debug.SetGCPercent(usualPercent)}
	p.adjust()
	return p.stop
}

// pacer keeps the collector's goal at least headroom above the live heap.
type pacer struct {
	// before is the percentage to go back to.
	before int

	mu      sync.Mutex
	stopped bool
}

// adjust sets the percentage for the present heap, and arranges to be called after the next collection.
func (p *pacer) adjust() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * headroom / max(live[0].Value.Uint64(), smallestHeap)
	debug.SetGCPercent(max(int(percent), usualPercent))

	// Nothing refers to this object, so its cleanup runs after the next collection.
	runtime.AddCleanup(new(*pacer), (*pacer).adjust, p)
}

func (p *pacer) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	debug.SetGCPercent(p.before)
}
