package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/report"
)

func newLock() *cobra.Command {
	var prune bool
	cmd := &cobra.Command{
		Use:   "lock [PATH...]",
		Short: "Create the lock, or add what it lacks",
		Long: `Create the lock, or add the digests and signature proofs that it lacks. What is
locked stays as it is, and no manifest is written. The policy's offline field
does not apply.` + pathsHelp,
		Example: `  berth lock overlays/prod
  helm template shop ./chart | berth lock`,
	}
	cmd.Flags().BoolVar(&prune, "prune", false, "drop the entries that these manifests do not use")
	return newCommand(cmd, func(c *command) error {
		if err := c.checkPaths(false); err != nil {
			return err
		}
		job := c.prepare(config.Apply, true)
		if !c.ok() {
			return nil
		}
		c.goOnline(job)
		job.Scope, job.CanSaveLock = engine.LockOnly, true
		added, dropped := len(c.run(job).Moves), 0
		if prune {
			dropped = job.Lock.Prune()
			c.storeLock(job.Lock)
		}
		c.warnUnlisted()
		if c.save(); c.ok() {
			c.print(fmt.Sprintf("%s locked: %d added, %d dropped\n", report.Count(job.Lock.Len(), "image"), added, dropped))
		}
		return nil
	})
}

func newCheck() *cobra.Command {
	var remote bool
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Fail if the manifests or the lock are out of date",
		Long: `The gate for CI. On files or a stream, fail if render would change anything,
which also catches a function that kustomize skipped. On a kustomization, fail
if the lock is incomplete. Nothing is written.` + pathsHelp,
		Example: `  berth check overlays/prod
  kustomize build --enable-alpha-plugins --enable-exec . | berth check --remote`,
	}
	cmd.Flags().BoolVar(&remote, "remote", false, "also fail on a digest that is missing where the cluster will pull it")
	return newCommand(cmd, func(c *command) error {
		if remote && c.offline {
			return errors.New("--remote has to ask the registries, which --offline forbids")
		}
		if err := c.checkPaths(false); err != nil {
			return err
		}
		built := slices.ContainsFunc(c.paths, files.IsKustomization)
		if built && slices.ContainsFunc(c.paths, func(path string) bool { return !files.IsKustomization(path) }) {
			return fmt.Errorf("kustomizations and manifests are checked for different things: run `%s` for each", c.CommandPath())
		}
		c.notes = []report.Reason{report.Summary}
		if job := c.prepare(config.Check, built); c.ok() {
			if job.Remote = remote; built {
				job.Scope = engine.LockOnly
			}
			if c.run(job); job.Lock != nil && job.Lock.Len() > 0 {
				c.warnUnlisted()
			}
		}
		return nil
	})
}
