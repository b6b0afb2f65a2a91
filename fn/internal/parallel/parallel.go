// Package parallel spreads work that cannot fail over all processors.
package parallel

import (
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Each calls a function for each item, and waits for the calls.
func Each[T any](items []T, do func(T)) {
	Times(len(items), func(i int) { do(items[i]) })
}

// Times calls a function for each number below n, and waits for the calls.
func Times(n int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // No goroutine returns an error.
}
