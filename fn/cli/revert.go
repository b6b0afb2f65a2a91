package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/command"
	"berth.fn/berth/fn/internal/render/files"
)

func newRevert() *cobra.Command {
	var write bool
	cmd := &cobra.Command{
		Use:   "revert [PATH...]",
		Short: "Take berth's edits out again",
		Long: `Take out the edits of every policy, as the berth.fn/applied annotations list
them, and print the result. With -w the files are rewritten instead. It needs no
policy and no network, and leaves the lock alone. With -R -w it also removes each
berth.gen.yaml, and its entry in the kustomization.` + pathsHelp,
		Example: `  berth revert -R -w
  berth revert -w my-package/ && kpt pkg update my-package/`,
	}
	cmd.Flags().BoolVarP(&write, "write", "w", false, "rewrite the files instead of printing")
	in := newInvocation(cmd).withRecursiveFlag()
	return in.runs(func(ctx context.Context) (outcome, error) {
		if write {
			if !in.options.Recursive && slices.ContainsFunc(in.options.Paths, files.IsKustomization) {
				return outcome{}, errors.New("-w does not rewrite a kustomization: name the files to revert, or pass -R to remove what `berth compile` wrote")
			}
			if err := in.checkWritablePaths(); err != nil {
				return outcome{}, err
			}
			return outcome{Report: command.RevertFiles(ctx, in.options), notes: onlySummary}, nil
		}
		if err := in.checkPaths(); err != nil {
			return outcome{}, err
		}
		r := command.Revert(ctx, in.options)
		return outcome{Report: r, stdout: string(r.Output), notes: onlySummary}, nil
	})
}
