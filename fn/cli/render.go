package cli

import (
	"context"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/command"
)

const pathsHelp = `

A path is a YAML or JSON file, a folder, or -, the default, for standard input.
A folder that holds a kustomization is built first, and its manifests are never
written. With -R, each path is a folder, and every unit under it is meant.`

func newRender() *cobra.Command {
	var write bool
	cmd := &cobra.Command{
		Use:   "render [PATH...]",
		Short: "Apply the policy, and print the result or rewrite the files",
		Long: `Apply the policy and print the result. This is also the Helm post-renderer.
With -w the files are rewritten instead, changing only the lines concerned, and
a lock gains what it lacks. On an error nothing is printed or written.` + pathsHelp,
		Example: `  berth render manifests/ | kubectl apply -f -
  berth render -w manifests/`,
	}
	cmd.Flags().BoolVarP(&write, "write", "w", false, "rewrite the files instead of printing")
	in := newInvocation(cmd).withRecursiveFlag()
	return in.runs(func(ctx context.Context) (outcome, error) {
		if write {
			if err := in.checkWritablePaths(); err != nil {
				return outcome{}, err
			}
			return outcome{Report: command.Rewrite(ctx, in.options), notes: editNotes}, nil
		}
		if err := in.checkPaths(); err != nil {
			return outcome{}, err
		}
		r := command.Render(ctx, in.options)
		return outcome{Report: r, stdout: string(r.Output), notes: editNotes}, nil
	})
}
