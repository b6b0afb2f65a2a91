// Command berth pins images to digests, defaults pull policies and gives
// components their tolerations. Without arguments it is a KRM function.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"berth.fn/berth/fn/cli"
)

func main() {
	if os.Getenv("GOGC") == "" { // A long run collects garbage earlier, for a tenth less memory.
		time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(60) })
	}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // It is ignored under nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	// A signal cancels the run. Not every step can be cancelled, so a second
	// signal, or three more seconds, end the process.
	ctx, _ := signal.NotifyContext(context.Background(), signals...)
	stderr := os.Stderr // A command may point os.Stderr elsewhere.
	context.AfterFunc(ctx, func() {
		again, _ := signal.NotifyContext(context.Background(), signals...)
		select {
		case <-again.Done():
		case <-time.After(3 * time.Second):
		}
		fmt.Fprintln(stderr, "berth: the run was interrupted: run it again")
		cli.Exit(1)
	})
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
