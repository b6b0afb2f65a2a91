package workspace

import (
	"os"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver/generated"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// FindEditedFiles takes each file under the paths that has berth's edits as a unit, whether or not
// anything deploys it today. It builds nothing, so that a user can leave even if a build is broken.
func (w *Workspace) FindEditedFiles() {
	if !w.openRepository() {
		return
	}
	manifests, unread := w.repository.Files(w.dirs)
	for _, path := range unread {
		w.reportUnreadEdits(path)
	}
	for _, f := range manifests {
		// A file without a record has nothing to take back, nor to warn of.
		if slices.ContainsFunc(f.Resources, repository.HasRecord) {
			in := &input{}
			in.setFiles([]*files.File{f})
			w.units = append(w.units, &Unit{found: &repository.Unit{}, inputs: []*input{in}})
		}
	}
}

// RemoveGeneratedFiles removes those under the paths, in memory, and returns their number. Call it
// after FindEditedFiles.
func (w *Workspace) RemoveGeneratedFiles() (removed int) {
	if !w.IsRepository() {
		return 0 // The repository could not be opened.
	}
	compiled := w.repository.Compiled(w.dirs)
	for _, dir := range compiled {
		u := &Unit{found: &repository.Unit{}, name: files.Relative(dir)}
		changes, err := generated.Remove(w.repository.Root, u.name)
		u.fail(report.WriteFailed, err)
		u.generated = changes
		w.units = append(w.units, u)
		if changes != nil {
			removed++
		}
	}
	removed += w.removeAdmissions()
	w.abort(w.brokenIncluders(compiled))
	return removed
}

// reportUnreadEdits fails the command if a file that is no manifest may have berth's edits in it.
func (w *Workspace) reportUnreadEdits(path string) {
	data, err := os.ReadFile(path)
	if err == nil && !strings.Contains(yamledit.ToUTF8(data), record.Annotation) {
		return
	}
	w.results.Errorf(report.InvalidResource, report.InFile(path), "it cannot be read as a manifest, so berth's edits stay in it").
		Fix("mend it, or list it in %s", repository.IgnoreFile)
}

// brokenIncluders returns an error for each kustomization that would no longer build if some folders
// that it includes lost their generated files. That happens if its own generated file patches a
// value that one of theirs has set.
func (w *Workspace) brokenIncluders(reverted []string) report.Results {
	options := w.kustomizeOptions()
	options.Unrestricted = true // A deployer may be what builds it, and need not restrict it.
	var results report.Results
	for _, outer := range w.repository.Compiled([]string{w.repository.Root}) {
		isIncluder := !slices.Contains(reverted, outer) && w.repository.Includes(outer, reverted)
		if isIncluder && generated.NeedsFilesOf(outer, reverted, options) {
			results.Errorf(report.InvalidResource, report.InFile(files.Relative(outer)), "its generated file builds on the edits that are to be taken back, so nothing is reverted").
				Fix("name this folder too")
		}
	}
	return results
}

// Revert takes the edits of every policy out of the manifests, in memory, and returns their number.
func (w *Workspace) Revert() (edits int) {
	for _, u := range w.active() {
		for _, in := range u.inputs {
			in.out = engine.Revert(in.items)
			in.apply()
			edits += in.out.Results.Count(report.Undone)
		}
	}
	return edits
}
