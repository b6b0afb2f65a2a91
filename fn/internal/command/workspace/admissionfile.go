package workspace

// This file keeps the entry of an admission policy in the kustomization beside it, and removes both.

import (
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver/admission"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// needsListing reports whether a file lies beside a kustomization, and none lists it.
func (w *Workspace) needsListing(path string) bool {
	return files.IsKustomization(filepath.Dir(path)) && w.repository.ListedBy(path) == ""
}

// missingAdmissions returns an empty file for each admission policy that is not written yet, since a kustomization
// may list it already.
func (w *Workspace) missingAdmissions() kustomize.Overlay {
	missing := kustomize.Overlay{}
	for _, doc := range w.repository.Resources() {
		if path := admission.PathOf(doc); path != "" && !files.Exists(path) {
			missing[files.Resolve(path)] = []byte{}
		}
	}
	return missing
}

// withAdmissionsListed returns the files to save, with each admission policy among the resources of its folder.
func (w *Workspace) withAdmissionsListed(saved []*files.File) []*files.File {
	for _, u := range w.active() {
		if u.isUnlisted {
			saved = w.editResources(saved, filepath.Dir(u.found.Dir), func(entries []*yamledit.Node) []*yamledit.Node {
				return append(entries, yamledit.String(filepath.Base(u.name)))
			})
		}
	}
	return saved
}

// editResources changes that list of a folder's kustomization, which may be among the files to save already.
func (w *Workspace) editResources(saved []*files.File, dir string, edit func([]*yamledit.Node) []*yamledit.Node) []*files.File {
	path := files.KustomizationIn(dir)
	i := slices.IndexFunc(saved, func(f *files.File) bool { return files.Resolve(f.Path) == files.Resolve(path) })
	var f *files.File
	if i >= 0 {
		f = saved[i]
	} else if w.repository.Contains(path) {
		f, _ = files.Read(files.Relative(path)) // Its build reports a kustomization that cannot be read.
	}
	if f == nil || len(f.Resources) != 1 {
		return saved
	}
	k := f.Nodes()[0]
	field := kustomize.WrittenName(k, "resources")
	entries := edit(slices.Clone(k.Get(field).Items()))
	if len(entries) == k.Get(field).Len() {
		return saved
	}
	edited := k.With(field, k.Get(field).WithItems(entries))
	// kustomize refuses a kustomization that has nothing but its type.
	if len(entries) == 0 && k.With("apiVersion", nil).With("kind", nil).Len() > 1 {
		edited = k.With(field, nil)
	}
	f.Replace(f.Resources[0], edited)
	if i < 0 {
		saved = append(saved, f)
	}
	return saved
}

// removeAdmissions removes the files of the policies under the paths, in memory, and returns their number.
func (w *Workspace) removeAdmissions() (removed int) {
	for _, doc := range w.repository.Resources() {
		path := admission.PathOf(doc)
		if path == "" || !files.IsWithinAny(files.Resolve(doc.File), w.dirs) || !files.Exists(path) || !w.repository.Contains(path) {
			continue
		}
		u := &Unit{found: &repository.Unit{}, name: path}
		w.units = append(w.units, u)
		if err := admission.CheckWritten(path); err != nil {
			u.results.Errorf(report.WriteFailed, report.InFile(path), "%v", err)
			continue
		}
		w.removedAdmissions = append(w.removedAdmissions, files.Resolve(path))
		removed++
	}
	return removed
}

// withAdmissionsRemoved returns the files to save for those of removeAdmissions. An entry goes before its file.
func (w *Workspace) withAdmissionsRemoved(saved []*files.File) []*files.File {
	for _, path := range w.removedAdmissions {
		for dir := filepath.Dir(path); files.IsWithin(dir, w.repository.Root) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			isEntry := func(entry *yamledit.Node) bool { return filepath.Join(dir, entry.Text()) == path }
			saved = w.editResources(saved, dir, func(entries []*yamledit.Node) []*yamledit.Node { return slices.DeleteFunc(entries, isEntry) })
		}
		file := files.Create(files.Relative(path), nil)
		file.Remove()
		saved = append(saved, file)
	}
	return saved
}
