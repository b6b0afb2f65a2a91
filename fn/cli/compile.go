package cli

import (
	"context"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/command"
)

func newCompile() *cobra.Command {
	in := newInvocation(&cobra.Command{
		Use:   "compile [PATH...]",
		Short: "Make a repository deploy the policy with stock kustomize",
		Long: `Lock what is missing, and make every unit under the folders deploy the policy
with no berth at hand. A kustomization gets berth.gen.yaml, a file of kustomize's
built-in transformers. Other manifests are edited in place. A policy with an
admission field also gets its admission policy. A unit that fails is not written,
but the others are. The default folder is the current one. The pins and charts
that have changed are printed as a Markdown table. Merge conflicts in the locks
and the generated files are resolved.`,
		Example: `  berth compile
  berth compile clusters/staging apps/staging`,
	})
	in.options.Recursive = true
	return in.runs(func(ctx context.Context) (outcome, error) {
		if err := in.checkPaths(); err != nil {
			return outcome{}, err
		}
		return withMoves(outcome{Report: command.Compile(ctx, in.options), notes: editNotes}), nil
	})
}
