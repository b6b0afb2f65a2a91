// Package parallel spreads work that cannot fail over all processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls a function for each item, and waits for the calls.
func Each[T any](items []T, do func(T)) {
	Times(len(items), func(i int) { do(items[i]) })
}

// Times calls a function for each number below n, and waits for the calls.
func Times(n int, do func(i int)) {
	if n == 1 {
		do(0) // This runs on the caller's goroutine, where a server can recover from a panic.
		return
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for {
				i := int(next.Add(1) - 1)
				if i >= n {
					return
				}
				do(i)
			}
		})
	}
	workers.Wait()
}
