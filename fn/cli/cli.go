// Package cli is berth's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/function"
)

// The exit statuses other than 0.
const (
	exitFailure = 1
	exitUsage   = 2
)

// errFailed ends a command that has already said what went wrong. Any other
// error is one of usage.
var errFailed = errors.New("failed")

// Run runs berth with the arguments that follow the program's name, and returns
// its exit status: 0, 1 for failures and findings, or 2 for wrong usage.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot(stdout)
	root.SetArgs(append([]string{}, args...)) // For nil, cobra would take os.Args.
	root.SetIn(stdin)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFailed):
		return exitFailure
	default:
		fmt.Fprintf(stderr, "berth: %s\nRun '%s --help' for usage.\n", strings.TrimSpace(err.Error()), cmd.CommandPath())
		return exitUsage
	}
}

const rootHelp = `berth pins images to digests, defaults pull policies and gives components
their tolerations, in manifests that somebody else wrote.

Without arguments it is a KRM function for kustomize and kpt: it reads a
ResourceList on standard input and writes one to standard output. Its config is
a WorkloadPolicy, such as

  apiVersion: berth.fn/v1
  kind: WorkloadPolicy
  metadata:
    name: platform
    annotations: {config.kubernetes.io/local-config: "true"}
  spec:
    images:
      - match: "*"
    pullPolicy: IfNotPresent
    components:
      - name: relay
        select: {kind: Deployment, name: relay}
        tolerations:
          - {key: dedicated, value: security, effect: NoSchedule}

or a ConfigMap with the keys below (kpt fn eval -- key=value). With no config,
every image is pinned.

  pin          image patterns, separated by commas
  pullPolicy   Always, IfNotPresent or Never
  tolerations  key[=value][:effect], separated by commas
  mode         apply, update or check
  offline      true or false
  discover     true or false: also edit what berth infers in custom resources
  policy       the name of a WorkloadPolicy among the items

To look digests up, a container needs a network (kustomize and kpt fn eval:
--network; kpt fn render: --allow-network). With a complete lock it needs none.`

func newRoot(stdout io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:           "berth",
		Short:         "Pin images, default pull policies and add tolerations in Kubernetes manifests",
		Long:          rootHelp,
		Version:       describeBuild(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          runFunction,
	}
	root.SetOut(stdout)
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(newInit(), newCompile(), newRender(), newLock(), newUpdate(), newCheck(), newList(), newExplain(), newAudit(), newKinds(), newRevert(), newVersion())

	// cobra would answer a misspelt topic or shell with help and status 0.
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
	return root
}

func runFunction(cmd *cobra.Command, _ []string) error {
	if isTerminal(cmd.InOrStdin()) {
		return cmd.Help()
	}
	results, err := function.Filter(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
	if err != nil {
		results.Errorf(report.InvalidResource, report.Place{}, "%v", err)
	}
	// kustomize drops the results in the list, but lets stderr through.
	return printResults(cmd.ErrOrStderr(), results.WithNotes(), nil, "`berth check --results FILE` lists each")
}

// isTerminal takes a reader or a writer.
func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
