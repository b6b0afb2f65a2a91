package repository

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/problem"
)

// What berth has compiled for a deployer must not be taken away in a run that misses that deployer.
// This file marks the units that are a guess for that reason.

// protectFromBroken marks every unit while some deployers' objects cannot be read. They may lead anywhere.
func (s *search) protectFromBroken() {
	broken := cmp.Or(s.unreadable(), s.unbuilt)
	if broken == "" {
		return
	}
	why := problem.Errorf("%s cannot be read or built, and may deploy it", s.relative(broken)).Fix("mend that first")
	for _, u := range s.units {
		u.Guess = why
	}
}

// unreadable returns the path of a file that cannot be read and may hold or list a deployer's object, or "".
func (s *search) unreadable() string {
	for _, f := range s.folders {
		if f.kustomization != nil && f.kustomization.isUnreadable && s.declared != nil {
			return f.kustomization.file
		}
		for _, m := range f.manifests {
			if m.read.Errors != nil && s.deployers.mayBeIn(m.path) {
				return m.path
			}
		}
	}
	return ""
}

// protectForks marks as a guess each unit that a deployer with another URL may lead to, unless it is
// certain that the checkout is no fork. The git remotes of a fork are not the URLs that the deployers use.
func (s *search) protectForks() {
	if !s.mayBeFork() {
		return
	}
	for _, t := range s.unfollowed {
		top := s.mayLeadTo(t)
		if top == nil {
			continue
		}
		why := problem.Errorf("%s may deploy it, from a URL that is no git remote of this clone", t.Origin.Resource).
			Fix("list this repository's URLs in the policy's spec.repository.urls")
		for f, u := range s.units {
			startsThere := func(to destination) bool { return to.entry.mayBeDeployedBy(top) }
			if f.mayBeDeployedBy(top) || slices.ContainsFunc(u.destinations, startsThere) {
				u.Guess = cmp.Or(u.Guess, why)
			}
		}
	}
}

// mayBeFork reports whether the URLs come from git, and no deployer uses any of them.
func (s *search) mayBeFork() bool {
	usesRemote := func(v visit) bool { return s.Checkout.HasURL(v.target().URL) }
	return !s.Checkout.IsStated && !slices.ContainsFunc(s.everything.visits, usesRemote)
}

// mayLeadTo returns the folder that a target would have if its source were this repository, or nil.
// For a path with variables, that is the last folder before them.
func (s *search) mayLeadTo(t target) *folder {
	if t.URL == "" || t.Follow || s.Checkout.HasURL(t.URL) {
		return nil
	}
	path := t.Path
	if i := strings.IndexAny(path, "${"); i >= 0 {
		path = filepath.Dir(path[:i])
	}
	f := s.byPath[filepath.Join(s.Root, path)]
	// Every repository has a top, so that path says nothing.
	if f == nil || f.parent == nil && f.kustomization == nil {
		return nil
	}
	return f
}

// mayBeDeployedBy reports whether f is a certain folder, or lies below it and that has no kustomization.
func (f *folder) mayBeDeployedBy(top *folder) bool {
	return f == top || top.kustomization == nil && f.isWithin(top)
}
