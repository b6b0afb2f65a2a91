package cli

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command"
	"berth.fn/berth/fn/internal/command/audit"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

func newAudit() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "audit [PATH...]",
		Short: "Hold the running Pods against the policy and the lock",
		Long: `Read the Pods that kubectl prints, as JSON or YAML, from standard input. Say for
each workload whether its images are current, behind the lock, unpinned, unknown
to the repository, or excused. Fail unless all are current or excused. The paths
are the folders of the repository that the cluster deploys, by default the
current one. berth itself does not connect to the cluster.`,
		Example: `  kubectl get pods -A -o json | berth audit
  kubectl get pods -n shop -o yaml | berth audit -o json apps/prod`,
	}
	choiceVar(cmd, &format, "output", "o", "one of table, json", "table", "json")
	in := newInvocation(cmd)
	in.options.Recursive = true
	return in.runs(func(ctx context.Context) (outcome, error) {
		if isTerminal(in.options.Stdin) {
			return outcome{}, errors.New("pipe the Pods in, as in `kubectl get pods -A -o json | berth audit`")
		}
		if err := in.checkPaths(); err != nil {
			return outcome{}, err
		}
		out := outcome{Report: command.Audit(ctx, in.options), notes: onlySummary}
		if out.Workloads != nil && format == "json" {
			data, err := json.MarshalIndent(out.Workloads, "", "  ")
			out.Fail(report.WriteFailed, err)
			out.stdout = report.PrintableJSON(string(data)) + "\n"
		} else if out.Workloads != nil {
			out.stdout = workloadTable(out.Workloads) + entriesForUnknown(out.Workloads)
		}
		return out, nil
	})
}

// workloadTable has one row for a workload that passes, and else one for each image that does not.
func workloadTable(workloads []audit.Workload) string {
	rows := [][]string{{"NAMESPACE", "WORKLOAD", "STATUS", "PODS", "CONTAINER", "IMAGE"}}
	for _, w := range workloads {
		name := w.Kind + "/" + w.Name
		if w.Status.Passes() {
			rows = append(rows, []string{w.Namespace, name, string(w.Status), "", "", ""})
		}
		for _, image := range w.Images {
			if !image.Status.Passes() {
				rows = append(rows, []string{w.Namespace, name, string(image.Status), strconv.Itoa(image.Pods), image.Container, withShortDigest(image.Image)})
			}
		}
	}
	return aligned(withoutEmptyColumns(rows))
}

func entriesForUnknown(workloads []audit.Workload) string {
	var lines []string
	for _, w := range workloads {
		for _, image := range w.Images {
			if image.Entry != "" {
				lines = append(lines, "      - "+report.Printable(yamledit.Inline(image.Entry))+"\n")
			}
		}
	}
	if lines == nil {
		return ""
	}
	slices.Sort(lines)
	return "\nTo pin what is unknown, add these to the policy's admission.images, and compile:\n\n" + strings.Join(slices.Compact(lines), "")
}
