package kustomize

import (
	"fmt"
	"maps"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/source/child"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// snapshot holds the resources as they are at a position in a build.
type snapshot struct {
	*files.File
	findings
	// documents holds each resource as kustomize prints it.
	documents [][]byte
	histories []history
	// unprinted holds the local config. hasUnread says that some of it is missing there.
	unprinted []patch.Change
	hasUnread bool
}

// snapshot runs kustomize up to a position. The findings are set even if it fails.
func (b *builder) snapshot(at position) (*snapshot, error) {
	fs := &rewriter{disk: disk{FileSystem: filesys.MakeFsOnDisk(), overlay: Overlay{}}, builder: b, upTo: at, users: map[string][]string{}}
	maps.Copy(fs.overlay, b.Overlay)
	if b.Deployment.isFlux() {
		fs.root = b.Deployment.root
	}
	traced := &trace{FileSystem: fs}
	built, err := b.run(traced, at.root)
	s := &snapshot{findings: fs.findings}
	if fs.err != nil {
		s.stopped = true
		return s, fs.err // kustomize would only say that it found no kustomization.
	}
	if err != nil {
		return s, traced.explain(err)
	}
	return s, s.read(built)
}

func (b *builder) run(fs filesys.FileSystem, dir string) (built resmap.ResMap, err error) {
	// kustomize panics on some input, such as a name with a comma in it.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // This is what kustomize's command line uses.
	if b.EnableAlphaPlugins {
		options.PluginConfig = types.MakePluginConfig(types.PluginRestrictionsNone, types.BploUseStaticallyLinked)
		options.PluginConfig.FnpLoadingOptions.EnableExec = b.EnableExec
	}
	options.PluginConfig.HelmConfig = types.HelmConfig{}
	if b.EnableHelm {
		options.PluginConfig.HelmConfig = types.HelmConfig{Enabled: true, Command: child.Helm()}
	}
	if b.Unrestricted {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(fs, dir)
}

// read takes over kustomize's output, and the former names that keepNames saved.
func (s *snapshot) read(built resmap.ResMap) (err error) {
	for _, r := range built.Resources() {
		annotations := r.GetAnnotations()
		h := history{annotations[keptNames], annotations[keptNamespaces]}
		if annotations[keptLocal] != "" {
			s.readUnprinted(r, h)
			continue
		}
		s.histories = append(s.histories, h)
		delete(annotations, keptNames)
		delete(annotations, keptNamespaces)
		if err := r.SetAnnotations(annotations); err != nil {
			return explainAbout(r.CurId(), err)
		}
		document, err := r.AsYAML()
		if err != nil {
			return explainAbout(r.CurId(), err)
		}
		s.documents = append(s.documents, document)
	}
	if s.File, err = parse(s.documents); err != nil {
		return err
	}
	for i, r := range s.Resources {
		h := s.histories[i]
		// A Secret keeps its hash, because the pods that pull with it name it that way.
		if r.Kind != "Secret" {
			r.Name = h.unhashed(r)
		}
		r.Former = resource.FormerOf(h.names, h.namespaces, r.Name, r.Namespace)
	}
	return nil
}

func (s *snapshot) changes(edited []*yamledit.Node) []patch.Change {
	changes := make([]patch.Change, len(s.Resources))
	for i, r := range s.Resources {
		c := patch.Change{Resource: r.As(r.Node), Edits: patch.Diff(r.Node, edited[i])}
		c.Resource.Name = s.histories[i].unhashed(r)
		c.FirstName, c.FirstNamespace = s.histories[i].first(r)
		changes[i] = c
	}
	return changes
}

// patchesTo returns the configs of transformers that give the resources new content.
func (s *snapshot) patchesTo(edited []*yamledit.Node, at position) ([]*yamledit.Node, error) {
	configs, refusals := patch.Untested(s.changes(edited), fmt.Sprintf("berth.%d.", at.step))
	if refusals != nil {
		return nil, fmt.Errorf("berth cannot follow the build of %s, because %s: rename it", s.Resources[refusals[0].Change], refusals[0].Reason)
	}
	return configs, nil
}
