package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/command"
	"berth.fn/berth/fn/internal/command/explain"
)

func newExplain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain IMAGE|KIND/NAME [PATH...]",
		Short: "Say what becomes of an image or a resource, and why",
		Long: `For each place of an image, or for a resource, say where it is written, what
deploys it, which rule and components match, where its digest comes from and how
each edit is delivered. For anything withheld or not seen, say why and what to do.

The image may be a pattern. KIND/NAMESPACE/NAME names one of several namesakes,
and a release stands for all of its chart. A file or a folder that is not seen
goes by its path. The default path is the current folder, so standard input needs
its -. A repository needs no -R. Nothing is written.`,
		Example: `  berth explain nginx:1.27
  berth explain Deployment/web apps/production
  berth explain HelmRelease/monitoring/grafana`,
	}
	in := newInvocation(cmd).withRecursiveFlag()
	var subject explain.Subject
	run := in.runs(func(ctx context.Context) (outcome, error) {
		if err := in.checkPaths(); err != nil {
			return outcome{}, err
		}
		r := command.Explain(ctx, in.options, subject)
		return outcome{Report: r, stdout: string(r.Output)}, nil
	}).RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 0 {
			return errors.New("name an image or a resource, as in `berth explain nginx` or `berth explain Deployment/web`")
		}
		if subject, err = explain.ParseSubject(args[0]); err != nil {
			return err
		}
		if len(args) == 1 {
			return run(cmd, []string{"."})
		}
		return run(cmd, args[1:])
	}
	return cmd
}
