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
	"berth.fn/berth/fn/internal/command"
	"berth.fn/berth/fn/internal/command/locate"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/render/files"
)

// invocation is one run of a command that takes manifests, with the flags that all of those share.
type invocation struct {
	cmd         *cobra.Command
	options     command.Options
	resultsFile string
	restrictor  string
	format      string
}

// outcome is what a command has to print and to save.
type outcome struct {
	*command.Report
	stdout string
	// notes are the reasons of the info results to print.
	notes []report.Reason
	// namesFiles says that stdout names the files that are written, so that nothing else has to.
	namesFiles bool
	// onlyErrors leaves the warnings to the file of --results.
	onlyErrors bool
}

// These are the usual values of outcome.notes.
var (
	onlySummary = []report.Reason{report.Summary}
	editNotes   = []report.Reason{report.Skipped, report.Undone, report.Summary}
)

// newInvocation adds the shared flags to a command.
func newInvocation(cmd *cobra.Command) *invocation {
	in := &invocation{cmd: cmd, format: formatText}
	options := &in.options
	flags := cmd.Flags()
	flags.SortFlags = false
	fileVar(cmd, &options.Policy, "config", "c", "the policy `FILE` (default: the one that the kustomization lists, or the nearest "+locate.PolicyFile+")")
	fileVar(cmd, &options.Lock, "lock", "", "the lock `FILE` (default "+lock.FileName+" beside the policy)")
	flags.StringArrayVar(&options.CRDs, "crds", nil, "for discover: also read the CRDs at `PATH`; can be repeated")
	flags.BoolVar(&options.Offline, "offline", false, "open no connection to a registry")
	fileVar(cmd, &in.resultsFile, "results", "", "also write the results to `FILE`, as YAML")
	flags.BoolVar(&options.Kustomize.EnableHelm, "enable-helm", false, "for a kustomization: as in kustomize build")
	flags.BoolVar(&options.Kustomize.EnableAlphaPlugins, "enable-alpha-plugins", false, "for a kustomization: run plugins other than berth")
	flags.BoolVar(&options.Kustomize.EnableExec, "enable-exec", false, "for a kustomization: let those plugins be programs")
	choiceVar(cmd, &in.restrictor, "load-restrictor", "", "for a kustomization: as in kustomize build", "LoadRestrictionsRootOnly", "LoadRestrictionsNone")
	return in
}

// withRecursiveFlag adds -R.
func (in *invocation) withRecursiveFlag() *invocation {
	in.cmd.Flags().BoolVarP(&in.options.Recursive, "recursive", "R", false, "work on every unit under the folders, by default the current one")
	return in
}

// runs sets what the command does, and returns the command. The body returns only errors of usage,
// and leaves all others in the outcome's results.
func (in *invocation) runs(body func(ctx context.Context) (outcome, error)) *cobra.Command {
	in.cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in.completeOptions(args)
		// kustomize logs values, such as that of a var that refers to a Secret's data.
		defer log.SetOutput(log.Writer())
		log.SetOutput(io.Discard)
		if in.options.Recursive {
			defer in.silenceKustomize()()
		}

		out, err := body(cmd.Context())
		if err != nil {
			return err
		}
		return in.conclude(out)
	}
	return in.cmd
}

func (in *invocation) completeOptions(args []string) {
	options := &in.options
	options.Kustomize.Unrestricted = in.restrictor == "LoadRestrictionsNone"
	options.Stdin = in.cmd.InOrStdin()
	switch {
	case len(args) > 0:
		options.Paths = args
	case options.Recursive:
		options.Paths = []string{"."}
	default:
		options.Paths = []string{render.Stdin}
	}

	stderr := in.cmd.ErrOrStderr()
	if isTerminal(stderr) {
		options.Progress = newProgress(stderr, time.Now())
	}
}

// silenceKustomize discards what kustomize's library prints by itself, such as that a field is
// deprecated, which it would repeat for each build. It offers no other way to turn that off.
func (in *invocation) silenceKustomize() (restore func()) {
	stderr := os.Stderr
	// Plugins have their own reasons to print, and a program that embeds berth has its own use for the stream.
	if in.options.Kustomize.EnableAlphaPlugins || in.cmd.ErrOrStderr() != stderr {
		return func() {}
	}
	// A credential helper inherits this, so it must be open. If that fails, a nil file takes writes too.
	null, _ := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	os.Stderr = null
	return func() {
		os.Stderr = stderr
		_ = null.Close()
	}
}

// checkPaths returns an error of usage where there is nothing to read.
func (in *invocation) checkPaths() error {
	paths := in.options.Paths
	for _, path := range paths {
		if in.options.Recursive && !files.IsDir(path) {
			return fmt.Errorf("%s is no folder: name the folders whose units are meant", report.Printable(path))
		}
	}
	i := slices.Index(paths, render.Stdin)
	if i < 0 {
		return nil
	}
	if slices.Contains(paths[i+1:], render.Stdin) {
		return errors.New("standard input can be read only once")
	}
	if isTerminal(in.options.Stdin) {
		if in.cmd.Flags().Lookup("recursive") != nil {
			return fmt.Errorf("name files or folders, pipe manifests in, or run `%s -R` for a repository", in.cmd.CommandPath())
		}
		return fmt.Errorf("name files or folders, as in `%s .`, or pipe manifests in", in.cmd.CommandPath())
	}
	return nil
}

// checkWritablePaths is checkPaths for a command that rewrites them.
func (in *invocation) checkWritablePaths() error {
	if !in.options.Recursive && slices.Contains(in.options.Paths, render.Stdin) {
		return errors.New("-w needs files or folders, and cannot rewrite standard input")
	}
	return in.checkPaths()
}
