package workspace

import (
	"context"
	"os"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/source/compile"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/repository"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Revert takes the edits of every policy out of the manifests. If it is recursive and is
// going to be saved, it also removes the generated files.
func Revert(ctx context.Context, options Options, saves bool) *Workspace {
	w := newWorkspace(options, Task{})
	if options.Recursive && saves {
		w.readEverything()
	} else {
		w.readManifests(ctx)
	}
	edits, removed := 0, 0
	for _, u := range w.active() {
		for _, in := range u.inputs {
			in.out = engine.Revert(in.items)
			in.update(in.out.Items)
			edits += in.out.Results.Count(report.Undone)
		}
		removed += min(len(u.generated), 1)
	}
	for _, u := range w.units {
		w.Results = append(w.Results, w.resultsOf(u, false)...)
	}
	if summary := report.Count(edits, "edit") + " taken back"; w.OK() && w.IsRepository() && saves {
		w.Results.Infof(report.Summary, report.Place{}, "%s, %s removed", summary, report.Count(removed, "generated file"))
	} else if w.OK() {
		w.Results.Infof(report.Summary, report.Place{}, "%s", summary)
	}
	return w
}

// readEverything takes each file and each generated file under the paths, whether or not
// it is in a unit today. It builds nothing under them, so that a user can always leave.
func (w *Workspace) readEverything() {
	if w.openRepository(); !w.OK() {
		return
	}
	var dirs []string
	for _, path := range w.options.Paths {
		dirs = append(dirs, files.Resolve(path))
	}
	found, unread := w.repository.Files(dirs)
	for _, path := range unread {
		// A file that cannot be opened is not known to be free of edits.
		if data, err := os.ReadFile(path); err != nil || strings.Contains(yamledit.ToUTF8(data), record.Annotation) {
			w.Results.Errorf(report.InvalidResource, report.InFile(path),
				"it cannot be read as a manifest, so berth's edits stay in it: mend it, or list it in %s", repository.IgnoreFile)
		}
	}
	for _, f := range found {
		// A file without a record has nothing to take back, nor to warn of.
		if slices.ContainsFunc(f.Resources, repository.HasRecord) {
			w.units = append(w.units, &unit{inputs: []*input{newInput([]*files.File{f})}})
		}
	}
	for _, dir := range w.repository.Compiled(dirs) {
		u := &unit{name: files.Relative(dir)}
		var err error
		u.generated, err = compile.Remove(w.repository.Root, u.name)
		u.fail(report.WriteFailed, err)
		w.units = append(w.units, u)
	}
	w.protectIncluders(dirs)
}

// protectIncluders refuses to revert some folders if the generated file of a kustomization outside
// them would no longer apply. That file patches what theirs write.
func (w *Workspace) protectIncluders(dirs []string) {
	reverted := w.repository.Compiled(dirs)
	for _, outer := range w.repository.Compiled([]string{w.repository.Root}) {
		if slices.Contains(reverted, outer) || !w.repository.Includes(outer, reverted) {
			continue
		}
		options := w.kustomizeOptions()
		options.Unrestricted = true // Flux may be what builds it.
		if compile.NeedsFilesOf(outer, reverted, options) {
			w.Results.Errorf(report.InvalidResource, report.InFile(files.Relative(outer)),
				"its generated file builds on the edits that are to be taken back, so nothing is reverted: name this folder too")
			w.units = nil
		}
	}
}
