// Command berth pins images to digests, defaults pull policies and gives
// components their tolerations. Without arguments it is a KRM function.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"berth.fn/berth/fn/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal winds the run down, and a second one kills it.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
