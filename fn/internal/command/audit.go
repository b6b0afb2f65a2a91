package command

import (
	"context"
	"fmt"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/audit"
	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/engine"
)

// Audit holds the Pods on standard input against the units under the paths. It fails unless each runs what
// the repository has decided, or is excused.
func Audit(ctx context.Context, options Options) *Report {
	options.Recursive = true
	w := workspace.New(options)
	defer w.Close()
	workloads, err := audit.Read(options.Stdin)
	if err != nil {
		var results report.Results
		results.Errorf(report.InvalidResource, report.Place{}, "%v", err)
		return newReport(w, workspace.Results{Others: results}, "")
	}

	// The Pods are to have what a compile would give them, whether or not that has been run.
	w.ListDecisions()
	openToRead(ctx, w, workspace.WritesAdmission)
	w.Run(ctx, inspect(engine.Inventory))
	// The warnings about the repository are for the gate to give.
	results := workspace.Results{OfUnits: w.Results().All().Errors()}
	if results.OfUnits != nil {
		return newReport(w, results, "")
	}

	audit.Judge(workloads, w.Decisions(ctx, decideFromLock))
	summary, passes := describeWorkloads(workloads)
	if !passes {
		results.Others.Errorf(report.OutOfDate, report.Place{}, "the cluster runs %s", summary).
			Fix("restart what is behind or unpinned once the admission policy is deployed, and list or exempt what is unknown")
	}
	r := newReport(w, results, summary)
	r.Workloads = append([]audit.Workload{}, workloads...)
	return r
}

// describeWorkloads counts them by their statuses, and reports whether all pass.
func describeWorkloads(workloads []audit.Workload) (summary string, passes bool) {
	counts := map[audit.Status]int{}
	for _, w := range workloads {
		counts[w.Status]++
	}
	var parts []string
	passes = true
	for _, status := range audit.Statuses {
		if counts[status] > 0 || status == audit.Current {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
			passes = passes && status.Passes()
		}
	}
	return report.Count(len(workloads), "workload") + " (" + strings.Join(parts, ", ") + ")", passes
}
