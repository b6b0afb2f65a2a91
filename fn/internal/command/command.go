// Package command has one function for each of berth's commands.
//
// A command works on units, which are the folders that get deployed by themselves, such as overlays.
// It calls the stages of a [workspace.Workspace] that it needs, such as FindUnits, Read and Run. It
// hands Run a step, which is a function in steps.go that says what the engine does with each unit.
//
// No command prints or writes anything. It returns a [Report] with what to print, and with the files
// to save.
package command

import (
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/audit"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/deliver/admission"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/render"
)

// Options are the flags that all commands share.
type Options = workspace.Options

// Report is what came of a command.
type Report struct {
	Results report.Results
	// Output is the manifests, from a command that prints them and has not failed.
	Output []byte
	// Images are those of the manifests, from a command that lists them.
	Images []engine.Image
	// Locks says what a command that saves has done to the locks.
	Locks lockfile.Summary
	// Restarts are the workloads that get some of its moves only with new Pods.
	Restarts []admission.Restart
	// Workloads are those of a cluster, from an audit.
	Workloads []audit.Workload
	// Changes are the files to save. The units that have failed have none.
	Changes workspace.Changes

	workspace *workspace.Workspace
}

// OK reports whether there has been no error so far.
func (r *Report) OK() bool { return !r.Results.Failed() }

// Fail adds an error to the results, unless it is nil.
func (r *Report) Fail(reason report.Reason, err error) {
	r.Results = append(r.Results, render.Failure(reason, err)...)
}

// IsRepository reports whether the command has worked on the units of a repository.
func (r *Report) IsRepository() bool { return r.workspace.IsRepository() }

// IsInput reports whether a path leads to a file that some command would read.
func (r *Report) IsInput(path string) bool { return r.workspace.IsInput(path) }

// Annotate puts each of some results on the line where a code review should show it.
func (r *Report) Annotate(results report.Results) []report.Annotation {
	return r.workspace.Annotate(results)
}

// newReport returns the report for some results. Unless one is an error, it ends with a summary.
// The caller leaves that summary out if something fails later.
func newReport(w *workspace.Workspace, results workspace.Results, summary string) *Report {
	r := &Report{Results: w.WithLines(results.All()), workspace: w}
	if r.OK() {
		r.Results.Infof(report.Summary, report.Place{}, "%s", summary)
	}
	return r
}

// summarize is newReport with a summary that counts the images, and the places that berth cannot see
// into, such as a chart that it does not render.
func summarize(w *workspace.Workspace, results workspace.Results) *Report {
	return newReport(w, results, engine.Count(w.Images()).String())
}

// withOutput adds the manifests to a report, unless the command has failed.
func (r *Report) withOutput() *Report {
	if r.OK() {
		output, err := r.workspace.Output()
		r.Fail(report.WriteFailed, err)
		r.Output = output
	}
	return r
}

// withChanges adds the files to save to a report.
func (r *Report) withChanges() *Report {
	r.Locks = r.workspace.Locks()
	r.Restarts = r.workspace.Restarts(r.Locks.Moves)
	r.Changes = r.workspace.Changes()
	return r
}
