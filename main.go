// Command berth pins images to digests, defaults pull policies and gives
// components their tolerations. Without arguments it is a KRM function.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"berth.fn/berth/fn/cli"
)

func main() {
	if os.Getenv("GOGC") == "" {
		// The parsed input lives to the end of a run, and Go's default would
		// let as much garbage again pile up beside it. A small run is over
		// before it would pay for the extra collections.
		time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(50) })
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal winds the run down, and a second one kills it.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
