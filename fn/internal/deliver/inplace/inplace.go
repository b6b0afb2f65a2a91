// Package inplace delivers edits in the manifests themselves. That is the way for a folder without
// a kustomization.
package inplace

import (
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/deliver"
	"berth.fn/berth/fn/internal/render/files"
)

// Delivery is the deliver.Delivery for the Loose files of a unit.
type Delivery struct {
	// ListedBy returns a kustomization that lists a file, or "" if none does.
	ListedBy func(path string) string
}

// Deliver implements deliver.Delivery. The files have their edits already, so what remains is to
// refuse those that a kustomization builds too. A newName in that kustomization would keep the
// digest, and put it on another image.
func (d Delivery) Deliver(units []*deliver.Unit) {
	for _, u := range units {
		if !u.Failed {
			d.refuseSharedFiles(u)
		}
	}
}

func (d Delivery) refuseSharedFiles(u *deliver.Unit) {
	for _, f := range u.Loose {
		kustomization := d.ListedBy(f.Path)
		if kustomization == "" || !f.Changed() {
			continue
		}
		u.Failed = true
		u.Outcome.Results.Errorf(report.Unsupported, report.InFile(f.Path), "it cannot be edited in place, since %s lists it too", files.Relative(kustomization)).
			Fix("add a kustomization.yaml to %s, so that each gets a generated file", u.Dir)
	}
}
