// Package kustomize builds a kustomization as berth's transformer would see it.
//
// kustomize's library offers no way to plug a function in, and running berth as
// a plugin would fail for just the reason that brings a user here: a lock that is
// missing or stale. So the kustomizations are rewritten as they are read, in
// memory, with built-in transformers in berth's place.
package kustomize

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// Options are kustomize's flags of the same names, and what to do about berth.
type Options struct {
	EnableHelm, EnableAlphaPlugins, EnableExec bool
	// Unrestricted lets a kustomization load files from outside its folder.
	Unrestricted bool

	// Policy and Lock are the files that the caller applies itself. The build
	// leaves them out, and the lock need not exist.
	Policy, Lock string
	// Run, if not nil, stands in for every other berth transformer, as in a base.
	// It returns the items as that transformer would.
	Run func(t Transformer, items []*resource.Resource) ([]*yamledit.Node, error)
}

// Transformer is a config for berth that a kustomization lists.
type Transformer struct {
	Config *resource.Resource
	// Dir is the folder of the kustomization.
	Dir string
}

// Result is a built kustomization.
type Result struct {
	File *files.File
	// Transformers are berth's, in all layers.
	Transformers []Transformer
	// ListsLock says whether any layer has Options.Lock among its resources.
	ListsLock bool
}

// Build builds the kustomization in a folder.
func Build(dir string, options Options) (*Result, error) {
	b := &builder{Options: options, patches: map[position][]*yamledit.Node{}}
	b.Policy, b.Lock = files.Resolve(b.Policy), files.Resolve(b.Lock)
	var err error
	if b.result.File, _, err = b.build(position{dir: files.Resolve(dir), entry: -1}); err != nil {
		return nil, &files.Error{Path: dir, Err: err}
	}
	return &b.result, nil
}

type builder struct {
	Options
	result Result
	// patches holds what stands in for each of berth's transformers.
	patches map[position][]*yamledit.Node
}

// position is a place in a kustomization's transformers, or with -1 their end.
type position struct {
	dir   string
	entry int
}

// build returns the resources as they are at a position, with the names that
// they have there, before any hash is appended.
func (b *builder) build(upTo position) (*files.File, []string, error) {
	options := krusty.MakeDefaultOptions()
	if b.EnableAlphaPlugins {
		options.PluginConfig = types.MakePluginConfig(types.PluginRestrictionsNone, types.BploUseStaticallyLinked)
		options.PluginConfig.FnpLoadingOptions.EnableExec = b.EnableExec
	}
	options.PluginConfig.HelmConfig = types.HelmConfig{Enabled: b.EnableHelm, Command: "helm"}
	if b.Unrestricted {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	disk := &rewriting{FileSystem: filesys.MakeFsOnDisk(), builder: b, upTo: upTo}
	built, err := krusty.MakeKustomizer(options).Run(disk, upTo.dir)
	if disk.err != nil {
		return nil, nil, disk.err // kustomize would only say that it found no kustomization.
	}
	if err != nil {
		return nil, nil, fmt.Errorf("kustomize cannot build it: %w%s", err, advice(err))
	}

	var formers []resource.Former
	var names []string
	for _, r := range built.Resources() {
		annotations := r.GetAnnotations()
		previous := annotations[keptNames]
		names = append(names, previous[strings.LastIndexByte(previous, ',')+1:])
		formers = append(formers, resource.FormerOf(previous, annotations[keptNamespaces], r.GetName(), r.GetNamespace()))
		delete(annotations, keptNames)
		delete(annotations, keptNamespaces)
		if err := r.SetAnnotations(annotations); err != nil {
			return nil, nil, err
		}
	}
	data, err := built.AsYaml()
	if err != nil {
		return nil, nil, err
	}
	f, err := files.Parse("kustomize's output", data)
	if err != nil {
		return nil, nil, err
	}
	for i, r := range f.Resources {
		r.Former = formers[i]
	}
	return f, names, nil
}

func advice(err error) string {
	if strings.Contains(err.Error(), "external plugins disabled") {
		return ": pass --enable-alpha-plugins, and --enable-exec for programs, to run plugins other than berth"
	}
	return ""
}

// rewriting is the disk as one build sees it.
type rewriting struct {
	filesys.FileSystem
	*builder
	upTo position
	err  error
}

func (d *rewriting) ReadFile(path string) ([]byte, error) {
	data, err := d.FileSystem.ReadFile(path)
	if err != nil || !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		return data, err
	}
	stream, err := yamledit.Parse(data)
	if err != nil || len(stream.Docs()) != 1 || stream.Docs()[0].Kind() != yamledit.Mapping {
		return data, nil //nolint:nilerr // kustomize says what is wrong with it.
	}
	doc, err := d.rewrite(filepath.Dir(path), stream.Docs()[0])
	if err != nil {
		d.err = err
		return nil, err
	}
	return stream.Render([]*yamledit.Node{doc})
}
