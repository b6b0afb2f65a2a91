package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/workspace"
)

// command is one run of a command that takes manifests. Its body runs a task in a
// workspace, and says what conclude is to deliver.
type command struct {
	*workspace.Workspace
	cobra *cobra.Command

	// These come from the flags.
	options     workspace.Options
	resultsFile string

	// stdout is what to print, and saves says to write the files that have changed.
	stdout string
	saves  bool
	// notes are the reasons of the info results to print.
	notes []report.Reason
}

// newCommand adds the shared flags to a command. Its body returns only errors of
// usage, and leaves all others in the workspace's results.
func newCommand(cmd *cobra.Command, body func(c *command) error) *cobra.Command {
	c := &command{cobra: cmd}
	var restrictor string
	options, flags := &c.options, cmd.Flags()
	flags.SortFlags = false
	fileVar(cmd, &options.Policy, "config", "c", "the policy `FILE` (default "+workspace.PolicyFile+" in the folder given, else in the current one)")
	fileVar(cmd, &options.Lock, "lock", "", "the lock `FILE` (default "+lock.FileName+" beside the policy)")
	flags.StringArrayVar(&options.CRDs, "crds", nil, "for discover: also read the CRDs at `PATH`; can be repeated")
	flags.BoolVar(&options.Offline, "offline", false, "open no connection to a registry")
	fileVar(cmd, &c.resultsFile, "results", "", "also write the results to `FILE`, as YAML")
	flags.BoolVar(&options.Kustomize.EnableHelm, "enable-helm", false, "for a kustomization: as in kustomize build")
	flags.BoolVar(&options.Kustomize.EnableAlphaPlugins, "enable-alpha-plugins", false, "for a kustomization: run plugins other than berth")
	flags.BoolVar(&options.Kustomize.EnableExec, "enable-exec", false, "for a kustomization: let those plugins be programs")
	choiceVar(cmd, &restrictor, "load-restrictor", "", "for a kustomization: as in kustomize build", "LoadRestrictionsRootOnly", "LoadRestrictionsNone")

	switch cmd.Name() {
	case "init", "kinds":
	case "compile":
		options.Recursive = true
	default:
		flags.BoolVarP(&options.Recursive, "recursive", "R", false, "work on every unit under the folders, by default the current one")
	}

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		options.Kustomize.Unrestricted = restrictor == "LoadRestrictionsNone"
		if options.Paths, options.Stdin = args, cmd.InOrStdin(); len(args) == 0 && options.Recursive {
			options.Paths = []string{"."}
		} else if len(args) == 0 {
			options.Paths = []string{workspace.Stdin}
		}
		if isTerminal(cmd.ErrOrStderr()) {
			options.Progress = newProgress(cmd.ErrOrStderr(), time.Now())
		}
		// kustomize logs values, such as that of a var that refers to a Secret's data.
		defer log.SetOutput(log.Writer())
		log.SetOutput(io.Discard)
		// Plugins have their own reasons to print.
		if (options.Recursive || cmd.Name() == "init") && cmd.ErrOrStderr() == os.Stderr && !options.Kustomize.EnableAlphaPlugins {
			defer silenceKustomize()()
		}
		if err := body(c); err != nil {
			return err
		}
		return c.conclude()
	}
	return cmd
}

// silenceKustomize discards what kustomize's library prints by itself, such as that a field
// is deprecated, which it would repeat for each build. It offers no other way to turn that off.
func silenceKustomize() (restore func()) {
	stderr := os.Stderr
	// A credential helper inherits this, so it must be open. If that fails, a nil file takes writes too.
	null, _ := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	os.Stderr = null
	return func() {
		os.Stderr = stderr
		_ = null.Close()
	}
}

func (c *command) ctx() context.Context { return c.cobra.Context() }

func (c *command) run(task workspace.Task) { c.Workspace = workspace.Run(c.ctx(), c.options, task) }

// checkPaths returns an error of usage where there is nothing to read, or
// nothing that the command could write to.
func (c *command) checkPaths(writes bool) error {
	if i := slices.IndexFunc(c.options.Paths, func(path string) bool { return !files.IsDir(path) }); i >= 0 && c.options.Recursive {
		return fmt.Errorf("%s is no folder: name the folders whose units are meant", report.Printable(c.options.Paths[i]))
	}
	switch i := slices.Index(c.options.Paths, workspace.Stdin); {
	case i < 0:
	case writes:
		return errors.New("-w needs files or folders, and cannot rewrite standard input")
	case slices.Contains(c.options.Paths[i+1:], workspace.Stdin):
		return errors.New("standard input can be read only once")
	case isTerminal(c.options.Stdin):
		return fmt.Errorf("name files or folders, as in `%s .`, or pipe manifests in", c.cobra.CommandPath())
	}
	return nil
}
