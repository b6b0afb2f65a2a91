package argocd

// This file turns a source into a target. A folder of the checkout is built with kustomize, or applied as
// it stands. Anything else is a release: see release.go.

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/argocd/appset"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// source is one source of an Application, as that is written.
type source struct {
	application *resource.Resource
	at          *fieldpath.Path
	cluster     gitops.Cluster
	// isElsewhere says that the Application is known to be in another namespace than Argo CD.
	isElsewhere bool
}

func (s source) url() string      { return text(s.at.Node, "repoURL") }
func (s source) revision() string { return text(s.at.Node, "targetRevision") }

// dir returns the source's folder as package fs names it.
func (s source) dir() string {
	if s.isPackaged() {
		return "."
	}
	return path.Clean(strings.TrimLeft(text(s.at.Node, "path"), "/"))
}

// isArtifact reports whether the source is one artifact in an OCI registry, whatever chart it names.
func (s source) isArtifact() bool { return strings.HasPrefix(s.url(), "oci://") }

// isPackaged reports whether the source is a chart in a repository of charts.
func (s source) isPackaged() bool { return text(s.at.Node, "chart") != "" && !s.isArtifact() }

// isLocal reports whether the source is a folder of this repository.
func (s source) isLocal() bool {
	return !s.isPackaged() && !s.isArtifact() && !s.cluster.Checkout().IsOther(s.url())
}

// onlyLendsFiles reports whether the source is there only for the values of another.
func (s source) onlyLendsFiles() bool {
	return text(s.at.Node, "ref") != "" && text(s.at.Node, "path") == "" && !s.isPackaged() && !s.isArtifact()
}

// namespace returns that of the resources which name none.
func (s source) namespace() string {
	return text(s.application.Node.Get("spec").Get("destination"), "namespace")
}

// server returns the name or the URL of the destination, or "" for the cluster that Argo CD runs in.
func (s source) server() string {
	destination := s.application.Node.Get("spec").Get("destination")
	server := strings.TrimSuffix(cmp.Or(text(destination, "server"), text(destination, "name")), "/")
	if server == appset.OwnServer || server == appset.OwnName {
		return ""
	}
	return server
}

func (s source) project() string {
	return cmp.Or(text(s.application.Node.Get("spec"), "project"), "default")
}

// apply returns a resource as Argo CD applies it.
func (s source) apply(built *resource.Resource) *resource.Resource {
	if built.Namespace != "" || s.namespace() == "" {
		return built
	}
	applied := *built
	applied.Namespace = s.namespace()
	return &applied
}

func (s source) place() report.Place {
	return report.Place{Resource: s.application, Field: s.at.String()}
}

// hasParameter reports whether a text has something for an ApplicationSet to fill in.
func hasParameter(text string) bool { return strings.Contains(text, "{{") }

// target returns what the source deploys, and a warning for each thing that berth cannot see.
func (s source) target() (gitops.Target, report.Results) {
	written := folder{source: s, settings: s.at.Node}
	t := gitops.Target{Origin: s.place(), Apply: s.apply, Server: s.server(), RepeatsHooks: true}
	written.setKustomize(&t)
	if !s.isPackaged() {
		t.Path = text(s.at.Node, "path")
		t.URL = s.url()
		t.PathVaries = hasParameter(t.Path) || resource.HasVariable(t.Path)
	}

	var findings report.Results
	var obstacle *chart.Error
	switch {
	case !s.at.IsSet():
		obstacle = brokenSource("it has no source").Fix("add one")
	case !isUnset(s.at.Node.Get(plugin)):
		obstacle = errPlugin
	case s.isLocal():
		// The checkout is still the best guess for another revision, and its folder should get its pins.
		if why := s.cluster.Checkout().WhyOtherRevision(s.revision()); why != nil {
			findings.Warnf(report.OtherRevision, t.Origin, "%v", why)
		}
		obstacle = s.follow(&t)
	default:
		s.setRelease(&t)
	}
	if obstacle != nil {
		findings.Warnf(obstacle.Cause, t.Origin, "%v", obstacle.Problem)
	}
	return t, findings
}

// follow completes the target for a folder of the checkout.
func (s source) follow(t *gitops.Target) *chart.Error {
	if info, err := fs.Stat(s.cluster.FS(), s.dir()); err != nil || !info.IsDir() {
		t.Follow = true // The search for units says what is wrong with the path.
		return nil
	}
	f, obstacle := s.open(s.cluster.FS())
	if obstacle != nil {
		return obstacle
	}
	t.Follow = true
	f.setKustomize(t)
	switch f.tool {
	case helm:
		s.setRelease(t)
	case directory:
		t.Files = f.manifests
		t.Recursive = isOn(f.settings.Get(directory), "recurse")
		t.Variant = group + directory + f.settings.Get(directory).JSON()
	}
	return nil
}

var errPlugin = chart.Errorf(report.Plugin, "a plugin makes its manifests").
	Fix("have the plugin run `berth render` or only build a compiled kustomization, then excuse it in the policy's ignore")

func brokenSource(format string, args ...any) *chart.Error {
	return chart.Errorf(report.BrokenSource, "Argo CD cannot build it, since "+format, args...)
}
