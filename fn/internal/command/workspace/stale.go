package workspace

import (
	"path/filepath"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/kustomize"
)

// RefuseStaleFiles fails each unit under the paths whose files Deliver has changed.
func (w *Workspace) RefuseStaleFiles() {
	if !w.IsRepository() {
		return // The engine has compared a plain command's files itself.
	}
	for _, u := range w.active() {
		if u.role != asked || u.onlyTidies {
			continue
		}
		if u.changesGeneratedFile() && (u.found.Compiled || u.isAdmission) {
			generated := atFirstChange(u.generatedPath(), u.generated...)
			u.results.Errorf(report.OutOfDate, generated, "it is not what the manifests, the policy and the lock give now").Fix("run `berth compile`")
		} else if u.changesGeneratedFile() {
			u.reportNotCompiled(report.InFile(u.name))
		}
		for _, f := range u.looseFiles() {
			if f.Changed() {
				u.results.Errorf(report.OutOfDate, atFirstChange(f.Path, f), "it is not what the policy and the lock make of it").Fix("run `berth compile`")
			}
		}
	}
}

func (u *Unit) generatedPath() string {
	if u.isAdmission {
		return u.name
	}
	return filepath.Join(u.name, kustomize.GeneratedFile)
}

// FailTogether keeps a unit from being written without one that it includes, or that includes it.
// Their files were made to fit each other, and one can still fail after that, as it does under
// strict for a withheld edit.
func (w *Workspace) FailTogether() {
	changing := map[string]*Unit{}
	for _, u := range w.units {
		if u.changesGeneratedFile() {
			changing[u.found.Dir] = u
		}
	}
	// Each failure can lead to further ones.
	for again := true; again; {
		again = false
		for _, outer := range w.units {
			for _, build := range outer.builds() {
				for _, dir := range build.Included {
					inner := changing[dir]
					if inner != nil && (inner.failsWith(outer) || outer.failsWith(inner)) {
						again = true
					}
				}
			}
		}
	}
}

// failsWith fails a unit that has files to write if another has failed, and reports whether it did so.
func (u *Unit) failsWith(other *Unit) bool {
	if !u.changesGeneratedFile() || u.failed() || !other.failed() {
		return false
	}
	u.results.Errorf(report.InvalidResource, report.InFile(u.name), "it cannot be compiled while %s fails, since one includes the other", other.name).
		Fix("mend that first")
	return true
}
