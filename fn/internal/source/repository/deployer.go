package repository

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// The API groups of the deployers, of Flux's sources, and of the ArtifactGenerator.
const (
	fluxKustomizations = "kustomize.toolkit.fluxcd.io"
	argoGroup          = "argoproj.io"
	fluxSources        = "source.toolkit.fluxcd.io"
	fluxGenerators     = "source.extensions.fluxcd.io"
)

// deployer is a Flux Kustomization, or one source of an Argo CD Application.
type deployer struct {
	resource *resource.Resource
	// source is the Kustomization's spec, or the Application's source.
	source *fieldpath.Path

	// folder is the one that it deploys. It is nil if that is excluded, or if berth
	// cannot see what is deployed, which unseen then explains.
	folder *folder
	unseen string
	// dir is the path of that folder, even if it is excluded. It is empty if there is none.
	dir string
}

func isFlux(r *resource.Resource) bool {
	return r.Group == fluxKustomizations && r.Kind == "Kustomization"
}

func isArgo(r *resource.Resource) bool {
	return r.Group == argoGroup && (r.Kind == "Application" || r.Kind == "ApplicationSet")
}

func deploys(r *resource.Resource) bool {
	return (isFlux(r) || isArgo(r)) && !r.IsLocal() || r.IsList() && slices.ContainsFunc(r.Members(), deploys)
}

// takes reports whether the deployer takes the loose manifests of a folder that is its
// path, or lies below it.
func (d deployer) takes(f *folder) bool {
	return f == d.folder || isFlux(d.resource) || text(d.source.Node.Get("directory"), "recurse") == "true"
}

func (d deployer) deployment(root string) *kustomize.Deployment {
	if isFlux(d.resource) {
		return kustomize.Flux(d.resource, root)
	}
	return kustomize.ArgoCD(d.resource, d.source.Node)
}

// settings is equal for deployers that make the same of one folder.
func (d deployer) settings() string {
	n := d.source.Node
	for _, key := range []string{"path", "sourceRef", "repoURL", "targetRevision", "interval", "retryInterval", "timeout", "dependsOn", "prune", "wait", "healthChecks"} {
		n = n.With(key, nil)
	}
	if n.Get("postBuild").Get("substituteFrom") != nil {
		// Each cluster may have variables of its own under the same names.
		return d.resource.File + n.JSON()
	}
	return d.resource.Group + n.JSON()
}

// changesBuild reports whether the deployer may give its path other images than kustomize does.
func (d deployer) changesBuild() bool {
	settings := d.source.Node
	if !isFlux(d.resource) {
		settings = settings.Get("kustomize")
	}
	return slices.ContainsFunc([]string{"images", "patches", "patchesStrategicMerge", "patchesJson6902", "components"},
		func(field string) bool { return settings.Get(field).Len() > 0 })
}

// names reports whether the deployer's path is a folder, whichever source it has.
func (d deployer) names(f *folder, root string) bool {
	return d.dir == f.path || filepath.Join(root, text(d.source.Node, "path")) == f.path
}

// hasVariablePath reports whether the path is only settled in the cluster.
func (d deployer) hasVariablePath() bool {
	path := text(d.source.Node, "path")
	return strings.Contains(path, "{{") || strings.Contains(path, "${")
}

// isSame reports whether two deployers are one object, perhaps with different patches.
func (d deployer) isSame(o deployer) bool {
	return d.folder == o.folder && d.resource.String() == o.resource.String()
}

// deployers returns what some resources deploy.
func (s *search) deployers(resources []*resource.Resource) (found []deployer) {
	for _, r := range resources {
		spec := fieldpath.Root(r.Node).Key("spec")
		switch {
		case r.IsList():
			found = append(found, s.deployers(r.Members())...)
		case !deploys(r):
		case isFlux(r):
			found = append(found, s.flux(deployer{resource: r, source: spec}))
		default:
			if r.Kind == "ApplicationSet" {
				spec = spec.Key("template").Key("spec")
			}
			sources := spec.Key("sources").Items()
			if len(sources) == 0 {
				sources = append(sources, spec.Key("source"))
			}
			for _, source := range sources {
				found = append(found, s.argo(deployer{resource: r, source: source}))
			}
		}
	}
	return found
}

func text(n *yamledit.Node, key string) string { return fieldpath.Text(n.Get(key)) }

func (s *search) flux(d deployer) deployer {
	ref := d.source.Node.Get("sourceRef")
	dir := text(d.source.Node, "path")
	if text(ref, "kind") == "ExternalArtifact" {
		ref, dir = s.artifactOrigin(ref, dir)
	}
	if !s.isThisRepository(ref, d.resource.Namespace) {
		d.unseen = fmt.Sprintf("its source, the %s %q, is not this repository: run berth where that source is kept", text(ref, "kind"), text(ref, "name"))
		return d
	}
	return s.at(d, dir)
}

// artifactOrigin follows an ArtifactGenerator from a path in its artifact back to the
// source and the folder that it copies there. For example, a copy from
// @repo/apps/** to @artifact/ makes ./staging the folder apps/staging.
func (s *search) artifactOrigin(ref *yamledit.Node, dir string) (*yamledit.Node, string) {
	for _, generator := range s.sourceObjects {
		if generator.Group != fluxGenerators {
			continue
		}
		spec := generator.Node.Get("spec")
		for _, artifact := range spec.Get("artifacts").Items() {
			for _, operation := range artifact.Get("copy").Items() {
				alias, from, _ := strings.Cut(strings.TrimSuffix(text(operation, "from"), "**"), "/")
				rest, copies := strings.CutPrefix(path.Join("@artifact", dir)+"/", path.Clean(text(operation, "to"))+"/")
				i := slices.IndexFunc(spec.Get("sources").Items(), func(source *yamledit.Node) bool { return "@"+text(source, "alias") == alias })
				if copies && i >= 0 && text(artifact, "name") == text(ref, "name") && s.byPath[filepath.Join(s.Root, from, rest)] != nil {
					return spec.Get("sources").Items()[i], path.Join(from, rest)
				}
			}
		}
	}
	return ref, dir
}

// isThisRepository reports whether a Flux source has the name that `flux bootstrap`
// gives it, is not defined here, or has the URL of a git remote.
func (s *search) isThisRepository(ref *yamledit.Node, namespace string) bool {
	namespace = cmp.Or(text(ref, "namespace"), namespace)
	defined := false
	for _, r := range s.sourceObjects {
		if r.Kind == text(ref, "kind") && r.Name == text(ref, "name") && (r.Namespace == namespace || r.Namespace == "" || namespace == "") {
			if defined = true; slices.Contains(s.remotes(), normalURL(text(r.Node.Get("spec"), "url"))) {
				return true
			}
		}
	}
	return !defined || text(ref, "name") == "flux-system"
}

func (s *search) argo(d deployer) deployer {
	source := d.source.Node
	url, dir := text(source, "repoURL"), text(source, "path")
	switch {
	case source.Get("chart") != nil, dir == "" && source.Get("ref") != nil:
		// The engine reports a chart, and a ref alone only lends files to another source.
	case d.resource.Kind == "ApplicationSet" && strings.Contains(source.JSON(), "{{"):
		d.unseen = "its generators decide what it deploys, and berth does not run them: " +
			"berth handles the folders of this repository by themselves, so ignore this if it deploys only those, unchanged"
	case source.Get("plugin") != nil:
		d.unseen = "a plugin makes its manifests: have the plugin pipe them through `berth render`, or use berth-controller"
	case s.remotes() != nil && !slices.Contains(s.remotes(), normalURL(url)):
		d.unseen = "its repoURL is no git remote of this repository: run berth in that repository"
	default:
		return s.at(d, dir)
	}
	return d
}

// at points a deployer to a folder of this repository.
func (s *search) at(d deployer, dir string) deployer {
	full := files.Resolve(filepath.Join(s.Root, dir))
	if s.Contains(full) && files.IsDir(full) {
		d.dir = full
	}
	switch {
	case !s.Contains(full):
		d.unseen = fmt.Sprintf("its path %q leaves this repository, so berth does not follow it: correct the path", dir)
	case !files.IsDir(full):
		d.unseen = fmt.Sprintf("its path %q is no folder of this repository: correct the path, or run berth where its source is kept", dir)
	case s.byPath[full] == nil && !s.isIgnored(full, true):
		d.unseen = fmt.Sprintf("its path %q is hidden or part of a chart, so berth does not read it: move the folder, or list it in %s", dir, IgnoreFile)
	default:
		d.folder = s.byPath[full]
	}
	return d
}

// Applies reports whether a place is among the images of a Flux Kustomization or an Argo CD
// Application whose path is a unit. Such an image is seen where that unit is built.
func (r *Repository) Applies(at report.Place) bool {
	return at.Resource != nil && deploys(at.Resource) &&
		slices.ContainsFunc(r.followed[at.Resource.String()], func(field string) bool { return strings.HasPrefix(at.Field, field) })
}
