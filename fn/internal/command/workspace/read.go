package workspace

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/parallel"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Read renders the units' manifests, and loads their policies.
//
// A kustomization may run further policies, such as that of a base. These layers run as the function
// would. If layerStep is not nil, it runs instead for each layer whose lock lies in the repository,
// and that lock takes its changes. A base is no unit, so nothing else would bring it up to date.
func (w *Workspace) Read(ctx context.Context, layerStep Step) {
	w.readOutsideCRDs(ctx)
	if w.IsRepository() {
		// A repository's policies are known already, so a mistake in one shows before any long build.
		for _, u := range w.units {
			w.loadPolicy(u, u.found.Policies)
		}
		w.warnOfUnusedPolicies()
	}
	toRead := w.active()
	w.render(ctx, layerStep)
	for _, u := range toRead {
		if u.policy.engine == nil {
			w.loadPolicy(u, u.resourcesAndLocalConfig)
		}
		u.chooseEngine()
	}
	for _, u := range w.active() {
		w.passOverConfigs(u)
		w.noteConflicts(u)
	}
	parallel.Each(w.active(), func(u *Unit) { w.doubtCharts(ctx, u) })
}

// ReadAsWritten renders the units' manifests for a command that needs no policy. It runs no layer.
func (w *Workspace) ReadAsWritten(ctx context.Context) { w.render(ctx, nil) }

func (w *Workspace) render(ctx context.Context, layerStep Step) {
	w.forEachActive("Building units", runtime.GOMAXPROCS(0), func(u *Unit) {
		for _, err := range u.found.Errors {
			if !u.isAboutOwnLock(err) {
				w.failToRead(u, err)
			}
		}
		if u.found.Release != nil {
			u.readRelease()
		}
		for _, s := range w.sourcesOf(ctx, u, layerStep) {
			out := s.renderer.Render(ctx)
			u.unseen = append(u.unseen, out.Unseen...)
			for _, err := range out.Errors {
				w.failToRead(u, err)
			}
			if out.Files == nil {
				return // The unit's other builds would only fail in the same way.
			}
			in := &input{builds: out.Builds, deployment: s.deployment, repeats: s.repeats}
			in.setFiles(out.Files)
			u.inputs = append(u.inputs, in)
		}
	})
}

// source is where the resources of one input come from. Its other fields are the input's.
type source struct {
	renderer   render.Renderer
	deployment *kustomize.Deployment
	repeats    bool
}

func (w *Workspace) sourcesOf(ctx context.Context, u *Unit, layerStep Step) []source {
	cache := w.options.Kustomize.Cache
	if !w.IsRepository() {
		kustomization := func(dir string) render.Renderer {
			options := w.withPolicy(ctx, w.options.Kustomize, u, layerStep)
			options.Uncompiled = isCompiled(dir)
			return render.Kustomization{Dir: dir, Options: options}
		}
		paths := render.Paths{Paths: w.options.Paths, Stdin: w.options.Stdin, Skip: u.policy.paths(), Cache: cache, Kustomization: kustomization}
		return []source{{renderer: paths}}
	}

	var sources []source
	if u.found.Files != nil && u.role == asked {
		sources = append(sources, source{renderer: render.Manifests{Files: u.found.Files, Cache: cache}, repeats: u.isBuilt()})
	}
	for _, deployment := range u.found.Builds {
		options := w.withPolicy(ctx, w.kustomizeOptions(), u, layerStep)
		options.Deployment = deployment
		sources = append(sources, source{
			renderer:   render.Kustomization{Dir: u.name, Options: options, TraceOrigins: true},
			deployment: deployment,
			repeats:    u.found.PartOf != nil && w.asksFor(u.found.PartOf),
		})
	}
	return sources
}

// isAboutOwnLock reports whether an error is about the unit's lock, which may lie among its
// manifests. OpenLocks reports that one, and does not advise ignoring the file.
func (u *Unit) isAboutOwnLock(err error) bool {
	inFile, ok := errors.AsType[*files.Error](err)
	return ok && u.policy != nil && files.Resolve(inFile.Path) == files.Resolve(u.policy.lockPath)
}

// failToRead fails a unit. In a repository, it adds how to exclude the file or folder at fault.
func (w *Workspace) failToRead(u *Unit, err error) {
	if unfetched, ok := errors.AsType[*kustomize.ChartError](err); ok && unfetched.Failure.Reason != report.ImplicitImage {
		u.fail(unfetched.Failure.Reason, err)
		return
	}
	u.fail(report.InvalidResource, err)
	inFile, ok := errors.AsType[*files.Error](err)
	if ok && w.IsRepository() {
		w.offerToLeaveOut(&u.results[len(u.results)-1], inFile.Path)
	}
}

// offerToLeaveOutStrays adds how to exclude each invalid manifest that nothing is known to deploy. That
// is often a patch which its kustomization no longer lists.
func (w *Workspace) offerToLeaveOutStrays(u *Unit, in *input) {
	if in.isBuilt() || u.found.HasDeployer {
		return
	}
	for i, result := range in.out.Results {
		if result.Severity == report.Error && result.Reason == report.InvalidResource && result.Resource != nil {
			w.offerToLeaveOut(&in.out.Results[i], result.Resource.Outermost().File)
		}
	}
}

// offerToLeaveOut adds to a result's remedy how to exclude a file or a folder.
func (w *Workspace) offerToLeaveOut(result *report.Result, path string) {
	line := w.repository.IgnoreLine(files.Resolve(path))
	if line == "" {
		return
	}
	result.Remedy = joinRemedies(result.Remedy, "; ",
		fmt.Sprintf("if it is not deployed, add the line %s to the repository's %s", line, repository.IgnoreFile))
}

// joinRemedies puts a further remedy after one that may be empty.
func joinRemedies(first, separator, second string) string {
	if first == "" {
		return second
	}
	return first + separator + second
}

// resourcesAndLocalConfig returns all that the unit has read, also what kustomize drops from its output.
func (u *Unit) resourcesAndLocalConfig() []*resource.Resource {
	return append(u.items(), u.localConfig()...)
}

func (u *Unit) localConfig() []*resource.Resource {
	var local []*resource.Resource
	for _, build := range u.builds() {
		local = append(local, build.Local...)
	}
	return local
}
