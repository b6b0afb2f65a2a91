// Package kustomize builds a kustomization as berth's transformer would see it.
//
// kustomize's library offers no way to plug a function in, and running berth as
// a plugin would fail for just the reason that brings a user here: a lock that is
// missing or stale. So the kustomizations are rewritten as they are read, in
// memory: cut off at berth to get its input, and then with built-in transformers
// in berth's place to get the output.
package kustomize

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// Options are kustomize's flags of the same names, and what to do about berth.
type Options struct {
	EnableHelm, EnableAlphaPlugins, EnableExec bool
	// Unrestricted lets a kustomization load files from outside its folder.
	Unrestricted bool

	// Policy and the file Lock are what the caller applies itself. The build
	// leaves them out. Both are optional, and the lock need not exist.
	Policy *resource.Resource
	Lock   string
	// Run, if not nil, stands in for every other berth transformer, as in a base.
	// It returns the items as that transformer would. local is as in Result.
	Run func(t Transformer, items, local []*resource.Resource) ([]*yamledit.Node, error)
}

// Result is a kustomization that has been built up to the policy or, if it does
// not list that, to its end.
type Result struct {
	// File holds the resources for the policy to work on.
	File *files.File
	// Local holds the locks and policies among the resources, Options.Lock aside.
	Local []*resource.Resource
	// OmitsLock says that the policy is listed, but Options.Lock is not.
	OmitsLock bool

	dir     string
	builder *builder
	input   *snapshot
}

// Build builds the kustomization in a folder.
func Build(dir string, options Options) (*Result, error) {
	root := files.Resolve(dir)
	b := &builder{Options: options, own: position{root, root, end}, patches: map[position][]*yamledit.Node{}}
	if b.Lock != "" {
		b.Lock = files.Resolve(b.Lock)
	}
	listed, _ := Listed(dir)
	if i := slices.IndexFunc(listed, b.isPolicy); i >= 0 {
		b.own = listed[i].at
	}
	input, err := b.snapshot(b.own)
	if err != nil {
		return nil, &files.Error{Path: dir, Err: err}
	}
	return &Result{File: input.File, Local: input.local, OmitsLock: b.own.step != end && !b.listsLock, dir: dir, builder: b, input: input}, nil
}

// Finish returns what kustomize would print, given the present content of File.
func (r *Result) Finish() (*files.File, error) {
	b := r.builder
	b.patches[b.own] = r.input.patchesTo(r.File.Nodes())
	built, _, err := b.build(b.own.root, position{})
	if err != nil {
		return nil, &files.Error{Path: r.dir, Err: err}
	}
	return parse(built)
}

type builder struct {
	Options
	// own is the place of Policy.
	own       position
	listsLock bool
	// patches holds what stands in for each of berth's transformers.
	patches map[position][]*yamledit.Node
}

// isPolicy reports whether a transformer is the policy, or a short form that names it.
func (b *builder) isPolicy(t Transformer) bool {
	if b.Policy == nil {
		return false
	}
	if name := t.Config.Node.Get("data").Get("policy"); name != nil && b.Policy.Kind == config.PolicyKind {
		return name.Text() == b.Policy.Name
	}
	return yamledit.Equal(t.Config.Node, b.Policy.Node) && files.Resolve(t.Config.File) == files.Resolve(b.Policy.File)
}

// snapshot is the resources as they are at a position.
type snapshot struct {
	*files.File
	// names are those that they have there, before any hash is appended.
	names []string
	local []*resource.Resource
}

func (b *builder) snapshot(at position) (*snapshot, error) {
	built, local, err := b.build(at.root, at)
	if err != nil {
		return nil, err
	}
	s := &snapshot{local: local}
	var names, namespaces []string
	for _, r := range built.Resources() {
		annotations := r.GetAnnotations()
		names, namespaces = append(names, annotations[keptNames]), append(namespaces, annotations[keptNamespaces])
		delete(annotations, keptNames)
		delete(annotations, keptNamespaces)
		if err := r.SetAnnotations(annotations); err != nil {
			return nil, err
		}
	}
	if s.File, err = parse(built); err != nil {
		return nil, err
	}
	for i, r := range s.Resources {
		s.names = append(s.names, names[i][strings.LastIndexByte(names[i], ',')+1:])
		// A Secret keeps its hash, since the pods that pull with it have that too.
		if r.Kind != "Secret" {
			r.Name = s.names[i]
		}
		r.Former = resource.FormerOf(names[i], namespaces[i], r.Name, r.Namespace)
	}
	return s, nil
}

// patchesTo returns the transformers that give the resources new content.
func (s *snapshot) patchesTo(after []*yamledit.Node) []*yamledit.Node {
	var patches []*yamledit.Node
	for i, r := range s.Resources {
		if !yamledit.Equal(r.Node, after[i]) {
			patches = append(patches, patchTo(r, s.names[i], after[i]))
		}
	}
	return identified(patches)
}

// build runs kustomize, and also returns the locks and policies that it came across.
func (b *builder) build(dir string, upTo position) (resmap.ResMap, []*resource.Resource, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as on kustomize's command line
	if b.EnableAlphaPlugins {
		options.PluginConfig = types.MakePluginConfig(types.PluginRestrictionsNone, types.BploUseStaticallyLinked)
		options.PluginConfig.FnpLoadingOptions.EnableExec = b.EnableExec
	}
	options.PluginConfig.HelmConfig = types.HelmConfig{Enabled: b.EnableHelm, Command: "helm"}
	if b.Unrestricted {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	disk := &rewriting{FileSystem: filesys.MakeFsOnDisk(), builder: b, upTo: upTo, users: map[string][]string{}}
	built, err := krusty.MakeKustomizer(options).Run(disk, dir)
	if disk.err != nil {
		return nil, nil, disk.err // kustomize would only say that it found no kustomization.
	}
	if err != nil {
		return nil, nil, fmt.Errorf("kustomize cannot build it: %s%s", strings.Join(strings.Fields(err.Error()), " "), advice(err))
	}
	return built, disk.local, nil
}

func parse(built resmap.ResMap) (*files.File, error) {
	data, err := built.AsYaml()
	if err != nil {
		return nil, err
	}
	return files.Parse("kustomize's output", data)
}

func advice(err error) string {
	switch text := err.Error(); {
	case strings.Contains(text, "external plugins disabled"):
		return ": pass --enable-alpha-plugins, and --enable-exec for programs, to run plugins other than berth"
	case strings.Contains(text, ".lock.yaml: no such file"):
		return ": run `berth lock` on the folder that lists this lock"
	}
	return ""
}
