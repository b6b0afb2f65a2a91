package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/locate"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file reads spec.repository from the topmost policy. That has to come before the search for
// units, which decides who gets any other policy.

const settingsField = "spec.repository"

// settings are those of the topmost policy.
type settings struct {
	config.Repository
	// doc is nil if there is no such policy.
	doc *resource.Resource
	// mistakes stop a command once it asks for policies. `berth revert` never does.
	mistakes report.Results
}

// readSettings loads the topmost policy, and has every build follow it.
func (w *Workspace) readSettings() {
	doc, unreadable := w.topmostPolicy()
	w.settings = settings{doc: doc, mistakes: unreadable}
	if doc == nil {
		return
	}
	// Any other mistake is reported for the units that have this policy.
	policy, mistakes := config.Load(doc, nil)
	isOther := func(r report.Result) bool { return !strings.HasPrefix(r.Field, settingsField) }
	w.settings.mistakes = slices.DeleteFunc(mistakes, isOther)
	if policy.Spec.Repository != nil {
		w.settings.Repository = *policy.Spec.Repository
	}

	options := &w.options.Kustomize
	options.EnableHelm = options.EnableHelm || policy.Spec.Charts.Render
	if w.settings.LoadRestrictor == "LoadRestrictionsNone" && !options.Unrestricted {
		// A pull request can change the policy, so that must not open the rest of the machine to a build.
		options.Root = repository.Root(filepath.Dir(doc.File))
	}
}

// topmostPolicy returns the policy whose spec.repository counts, or nil. That of -c takes the place
// of the repository's own if it has the field.
func (w *Workspace) topmostPolicy() (*resource.Resource, report.Results) {
	if w.options.Policy != "" {
		// The search for each unit's policy reports an error.
		doc, _ := w.finder.Read(w.options.Policy)
		if settingsIn(doc) != nil {
			return doc, nil
		}
	}
	path := w.finder.Topmost(w.mainPath())
	if w.IsRepository() {
		path = w.topmostInRepository()
	}
	if path == "" {
		return nil, nil
	}
	doc, unreadable := w.finder.Read(path)
	if w.options.Policy != "" || !w.IsRepository() {
		return doc, nil // The command may not need that file at all.
	}
	return doc, unreadable
}

// topmostInRepository returns the file of the policy at the root or, if there is none, that of the
// first below it which has no other above it and has the field.
func (w *Workspace) topmostInRepository() string {
	if atRoot := locate.PolicyIn(w.repository.Root); atRoot != "" {
		return files.Relative(atRoot)
	}
	for _, path := range w.repository.Topmost(locate.PolicyFile) {
		doc, _ := w.finder.Read(files.Relative(path))
		if settingsIn(doc) != nil {
			return doc.File
		}
	}
	return ""
}

// settingsIn returns the spec.repository of a policy, which may be nil.
func settingsIn(doc *resource.Resource) *yamledit.Node {
	if doc == nil {
		return nil
	}
	return doc.Node.Get("spec").Get("repository")
}

// readStandIns returns the files that the topmost policy assumes.
func (s *settings) readStandIns() []*files.File {
	var all []*files.File
	for i, entry := range s.Assume {
		f, err := files.Read(filepath.Join(filepath.Dir(s.doc.File), entry))
		if err != nil {
			at := report.Place{Resource: s.doc, Field: fmt.Sprintf("%s.assume[%d]", settingsField, i)}
			s.mistakes.Errorf(report.InvalidConfig, at, "its stand-ins cannot be read").Fix("create the file, or correct it or its path, which is relative to the policy")
			s.mistakes = append(s.mistakes, render.Failure(report.InvalidConfig, err)...)
			continue
		}
		for _, r := range f.Resources {
			if r.Node.Len() > 0 && !r.IsList() && (!r.IsKRM() || r.Name == "") {
				s.mistakes.Errorf(report.InvalidConfig, report.Place{Resource: r}, "a stand-in needs an apiVersion, a kind and a metadata.name").
					Fix("write it as the object that the cluster has")
			}
		}
		all = append(all, f)
	}
	return all
}

// refuseOtherSettings fails the units of a policy whose spec.repository is not the one that is read.
// Its author expects it to apply.
func (w *Workspace) refuseOtherSettings(u *Unit) {
	own := settingsIn(u.policy.doc)
	if w.IsRepository() && own != nil && !yamledit.Equal(own, settingsIn(w.settings.doc)) {
		var results report.Results
		results.Errorf(report.InvalidConfig, report.Place{Resource: u.policy.doc, Field: settingsField}, "this field is read only from the topmost %s", locate.PolicyFile).
			Fix("move it to the one at the top of the repository")
		w.block(u, results)
	}
}
