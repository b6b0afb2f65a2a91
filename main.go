// Command berth pins images to digests, defaults pull policies and gives
// components their tolerations. Without arguments it is a KRM function.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"berth.fn/berth/fn/cli"
)

const gracePeriod = 3 * time.Second

func main() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		paceCollector()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal winds the run down. A second one kills it, and so does
	// time, since not every step can be interrupted.
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(gracePeriod)
		fmt.Fprintln(os.Stderr, "berth: the run was interrupted: run it again")
		os.Exit(1)
	})
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// The garbage collector rests until the heap has reached quietHeap. From there
// the process stays within smallProcess for as long as its live heap allows.
const (
	quietHeap    = 12 << 20
	smallProcess = 230 << 20
	gcPercent    = 70
)

// paceCollector spares a small run its collections, and a large one some memory.
func paceCollector() {
	debug.SetGCPercent(100 * quietHeap / (4 << 20)) // At 100 the runtime lets 4 MiB pass.
	afterCollection(limitGarbage)
}

// limitGarbage sets a memory limit, now and after each collection. The parsed
// input lives to the end of a run, and by default as much garbage again would
// pile up beside it.
//
// The limit grows faster than the live heap, until gcPercent takes over. One that
// followed that heap closely would always come late, and cause needless collections.
func limitGarbage() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent)
	debug.SetMemoryLimit(max(smallProcess, int64(live[0].Value.Uint64())*5/2-smallProcess*2/3))
	afterCollection(limitGarbage)
}

func afterCollection(do func()) { runtime.AddCleanup(new(*byte), func(do func()) { do() }, do) }
