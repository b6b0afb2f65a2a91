package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command"
	"berth.fn/berth/fn/internal/command/lockfile"
)

func newLock() *cobra.Command {
	var prune bool
	cmd := &cobra.Command{
		Use:   "lock [PATH...]",
		Short: "Create the lock, or add what it lacks",
		Long: `Create the lock, or add the digests and signature proofs that it lacks. What is
locked stays as it is, and no manifest is written. The policy's offline field
does not apply. If a registry is too slow or out of reach, the lock keeps what
was found, and the next run goes on from there.` + pathsHelp,
		Example: `  berth lock overlays/prod
  berth lock -R --prune
  helm template shop ./chart | berth lock`,
	}
	cmd.Flags().BoolVar(&prune, "prune", false, "drop the entries that these manifests do not use")
	in := newInvocation(cmd).withRecursiveFlag()
	return in.runs(func(ctx context.Context) (outcome, error) {
		if err := in.checkPaths(); err != nil {
			return outcome{}, err
		}
		out := outcome{Report: command.Lock(ctx, in.options, prune)}
		if out.OK() {
			out.stdout = describeLocks(out.Locks)
		}
		return out, nil
	})
}

func describeLocks(locks lockfile.Summary) string {
	text := fmt.Sprintf("%s locked: %d added, %d dropped\n", report.Count(locks.Images, "image"), locks.Added, locks.Dropped)
	if locks.Charts > 0 {
		text += fmt.Sprintf("%s locked: %d added\n", report.Count(locks.Charts, "chart"), len(locks.ChartMoves))
	}
	return text
}
