// Command berth pins images to digests, defaults pull policies and gives
// components their tolerations. Without arguments it is a KRM function.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"

	"berth.fn/berth/fn/cli"
)

func main() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		limitGarbage(230 << 20)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal winds the run down, and a second one kills it.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// limitGarbage keeps the process within so many bytes until its live heap needs
// more, and from there lets the limit grow two and a half times as fast as that
// heap. It calls itself after each collection.
//
// The parsed input lives to the end of a run. By default as much garbage again
// would pile up beside it, and a lower GOGC marks the growing tree over and over.
func limitGarbage(atLeast int64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(atLeast, int64(live[0].Value.Uint64())*5/2-atLeast*2/3))
	runtime.AddCleanup(new(*byte), limitGarbage, atLeast)
}
