package workspace

import (
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/locate"
	"berth.fn/berth/fn/internal/command/lockfile"
	"berth.fn/berth/fn/internal/deliver/admission"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// policy is a policy with its lock. Units share it.
type policy struct {
	// doc is nil where the default applies, which pins every image.
	doc *resource.Resource
	// engine is nil until the policy has been loaded.
	engine *engine.Engine
	// results are the errors in the policy.
	results report.Results

	// The file at lockPath need not exist. lock is nil until it is opened.
	lockPath string
	lock     *lockfile.Store

	// admission is nil unless OpenAdmissions has opened one. missingIn says why a server lacks it.
	admission *admission.Policy
	missingIn memo.Map[server, *problem.Error]
}

// isDefault reports whether the user has no policy here.
func (p *policy) isDefault() bool { return p.doc == nil }

// rendersCharts reports whether the policy has charts.render. A plain command loads its policy only
// after the build, since that may hold its parent, and until then only its own document tells.
func (p *policy) rendersCharts() bool {
	if p.engine != nil {
		return p.engine.Policy().Spec.Charts.Render
	}
	return p.doc != nil && p.doc.Node.Get("spec").Get("charts").Get("render").Text() == "true"
}

// paths returns the files of the policy and its lock, which are no manifests. p may be nil.
func (p *policy) paths() []string {
	switch {
	case p == nil:
		return nil
	case p.doc == nil || p.doc.File == "":
		return []string{p.lockPath}
	default:
		return []string{p.doc.File, p.lockPath}
	}
}

// isIn reports whether the policy comes from a certain file.
func (p *policy) isIn(path string) bool {
	return p.doc != nil && p.doc.File != "" && files.Resolve(p.doc.File) == files.Resolve(path)
}

// isThatOf reports whether the policy is the one that a folder holds.
func (p *policy) isThatOf(dir string) bool {
	path := locate.PolicyIn(dir)
	return path != "" && p.isIn(path)
}

// loadPolicy builds the engine of a unit's policy, unless another unit has done so. The policy may
// refer to others, which are in the folders above it or among those that the callback returns.
func (w *Workspace) loadPolicy(u *Unit, others func() []*resource.Resource) {
	w.load(u.policy, others)
	if u.policy.results.Failed() {
		w.block(u, u.policy.results)
	}
	w.excuseRenderedCharts(u)
}

func (w *Workspace) load(p *policy, others func() []*resource.Resource) {
	if p.engine == nil && p.results == nil {
		candidates, unreadable := w.finder.Candidates(p.doc, others())
		e, invalid := w.newEngine(p.doc, candidates)
		p.engine = e
		p.results = slices.Concat(unreadable, invalid)
	}
}

// newEngine loads a config, which may refer to policies among the items.
func (w *Workspace) newEngine(doc *resource.Resource, items []*resource.Resource) (*engine.Engine, report.Results) {
	client, results := w.pool.Load(doc, items)
	return engine.New(client.Policy, client, client), results
}

// chooseEngine settles what runs on a unit whose manifests have been read.
func (u *Unit) chooseEngine() {
	if u.hasOnlyLayers() {
		u.engine = engine.Observer()
		return
	}
	u.engine = u.policy.engine
	if !u.policy.isDefault() {
		return
	}
	// The default pins everything, which is hardly what the author of a policy wants.
	if stray := u.strayPolicy(); stray != nil {
		u.results.Errorf(report.InvalidConfig, report.Place{Resource: stray}, "this policy is among the manifests, but there is no %s", locate.PolicyFile).
			Fix("name the policy's file with -c")
	}
}

// strayPolicy returns a policy among the unit's manifests, or nil.
func (u *Unit) strayPolicy() *resource.Resource {
	resources := u.items()
	if u.found.Files != nil {
		// A file that holds nothing but a policy is not among a unit's files.
		for _, r := range u.found.Policies() {
			if filepath.Dir(r.File) == u.name {
				resources = append(resources, r)
			}
		}
	}
	for _, r := range resources {
		if r.Group == resource.Group && !lock.Is(r) {
			return r
		}
	}
	return nil
}
