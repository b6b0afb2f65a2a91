// Package kustomize builds a kustomization that may list berth as a transformer,
// without starting berth as a plugin.
//
// kustomize's library cannot call a function in the same process. Starting berth
// as a plugin would fail when its lock is missing or out of date, which is just
// when a user runs a command. So each kustomization file is changed in memory
// while kustomize reads it. [Build] cuts it off before berth's transformer, which
// gives the resources that berth would receive. [Result.Finish] puts patches with
// berth's edits in the transformer's place, which gives the final output.
//
// A build is what a caller asks for, and a run is one call of kustomize's library. A build may take
// several runs, or none if the [Cache] has their output.
package kustomize

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// GeneratedFile is the file of transformers that `berth compile` adds to a kustomization.
const GeneratedFile = "berth.gen.yaml"

// IsGenerated reports whether an entry of transformers names the GeneratedFile.
func IsGenerated(entry string) bool { return path.Clean(entry) == GeneratedFile }

// Options say how to build. Any number of builds can run at once.
type Options struct {
	// These are the flags of `kustomize build` with the same names.
	EnableHelm, EnableAlphaPlugins, EnableExec bool
	// Unrestricted lets a kustomization load files from outside its folder.
	Unrestricted bool
	// Root, if set, lets it load files from anywhere below that folder, and from nowhere else. It is a
	// path as files.Resolve returns it. That of the Deployment comes first.
	Root string
	// Offline refuses remote bases, and anything else that kustomize would fetch.
	Offline bool
	// Charts, if not nil, fetches the helmCharts in kustomize's stead. It needs a Cache, which has to be closed.
	Charts Charts

	// Deployment, if not nil, builds the folder as a deployer would.
	Deployment *Deployment
	// Overlay takes the place of files on disk.
	Overlay Overlay
	// Pending does so in every Rebuild too. It has the files that a command is yet to write.
	Pending Overlay
	// Uncompiled leaves out the GeneratedFile of every kustomization in the build.
	// Otherwise only that of the folder itself is left out.
	Uncompiled bool
	// ReducesToOutline, if not nil, selects folders whose kustomization keeps only the fields that include and
	// rename resources, and files that such a kustomization then leaves out.
	ReducesToOutline func(path string) bool

	// Cache is shared by the builds of a command. If it is nil, nothing is shared.
	Cache *Cache

	// Policy is the policy that the caller applies itself, and Lock is the path of
	// its lock. Both are optional, and the lock need not exist yet.
	Policy *resource.Resource
	Lock   string
	// Run is called for each of berth's transformers other than Policy, such as one in a base. It
	// returns the items as that transformer would. The argument local is like Result.Local. If Run is
	// nil, those transformers are skipped.
	Run func(t Transformer, items, local []*resource.Resource) ([]*yamledit.Node, error)
}

// Result is a kustomization that has been built up to the policy's transformer
// or, if it does not list the policy, to its end.
type Result struct {
	// File holds the resources for the policy to work on.
	File *files.File
	// Local holds the locks, policies and local CRDs among the resources, except Options.Lock.
	Local []*resource.Resource
	// OmitsLock says that the kustomization lists the policy, but not Options.Lock.
	OmitsLock bool
	// MissingLocks are the locks that the kustomization lists and that do not exist.
	// They were left out, but kustomize itself fails until they are there.
	MissingLocks []string
	// Included holds the other kustomizations and components in the build, except
	// remote ones. Compiled holds those that list a GeneratedFile, and the folder
	// itself if it does. Both are sorted paths as files.Resolve returns them.
	Included, Compiled []string

	dir     string
	builder *builder
	input   *snapshot
}

// builder holds what the runs of kustomize for one Result share.
type builder struct {
	Options
	// cache is Options.Cache, or a private cache if that is nil. reader is the cache's reader.
	cache  *Cache
	reader *reader
	// policyAt is the position of Policy, or the end of the kustomization if that does not list Policy.
	policyAt position
	// patches holds the configs that replace each of berth's transformers.
	patches map[position][]*yamledit.Node
	// skipLock leaves Lock out of the resources, although it exists.
	skipLock bool
	// refusal is why kustomize itself would not build the files as they are,
	// although the policy's input could be built.
	refusal error
	// keepGenerated keeps every GeneratedFile in the build.
	keepGenerated bool
	// keepURLs leaves the download of manifests to kustomize.
	keepURLs bool
	// ownSchema says that a kustomization has an "openapi" field, so that the build needs exclusive use
	// of kustomize's global schema.
	ownSchema bool
	// unlockSchema is set while kustomize runs.
	unlockSchema func()
}

// Build builds the kustomization in a folder, up to the policy.
func Build(dir string, options Options) (*Result, error) {
	return (&builder{Options: options}).build(dir)
}

// Rebuild builds the same folder in the same way, but with another overlay, and
// with each GeneratedFile that a kustomization lists.
func (r *Result) Rebuild(overlay Overlay) (*Result, error) {
	b := &builder{Options: r.builder.Options, keepGenerated: true, ownSchema: r.builder.ownSchema}
	b.Overlay = overlay
	if r.MayVary() {
		b.Cache = newCache(nil) // A cached output would hide what varies.
		b.Cache.unpacked = r.builder.cache.unpacked
	}
	return b.build(r.dir)
}

func (b *builder) build(dir string) (*Result, error) {
	if err := b.setUp(dir); err != nil {
		return nil, &files.Error{Path: dir, Err: err}
	}
	input, err := b.snapshot(b.policyAt)
	if err != nil && input.listsLock && !input.stopped {
		// The lock itself may be what kustomize rejects, for example because a base
		// has a lock of the same name. `berth lock` must still work then.
		b.skipLock = true
		b.refusal = err
		input, err = b.snapshot(b.policyAt)
	}
	if err != nil {
		return nil, &files.Error{Path: dir, Err: b.withScanRemedy(err)}
	}
	listsPolicy := b.policyAt.step != end
	return &Result{
		File:         input.File,
		Local:        input.local,
		OmitsLock:    listsPolicy && !input.listsLock,
		MissingLocks: input.missingLocks,
		Included:     sorted(input.included),
		Compiled:     sorted(input.compiled),
		dir:          dir,
		builder:      b,
		input:        input,
	}, nil
}

// setUp fills in the builder from its options, and finds the policy's position in the folder.
func (b *builder) setUp(dir string) error {
	b.cache = b.Cache
	if b.cache == nil {
		b.cache = newCache(nil)
	}
	b.reader = &b.cache.reader
	root := b.reader.resolve(dir)
	b.policyAt = endOf(root)
	b.patches = map[position][]*yamledit.Node{}
	if b.Deployment.hasRoot() {
		b.Root = b.Deployment.Root
	}
	b.Unrestricted = b.Unrestricted || b.Root != ""
	if b.Deployment.Scans() && !files.IsKustomization(root) {
		k, err := b.generate(root)
		if err != nil {
			return err
		}
		overlay := Overlay{filepath.Join(root, konfig.DefaultKustomizationFileName()): k}
		maps.Copy(overlay, b.Overlay)
		b.Overlay = overlay
	}
	if b.Lock != "" {
		b.Lock = b.reader.resolve(b.Lock)
	}
	listed := b.reader.transformersOf(dir)
	i := slices.IndexFunc(listed, b.isPolicy)
	if i >= 0 {
		b.policyAt = listed[i].at
	}
	return nil
}

func sorted(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// Dir returns the folder as it was given to Build.
func (r *Result) Dir() string { return r.dir }

// Deployment returns Options.Deployment.
func (r *Result) Deployment() *Deployment { return r.builder.Deployment }

// IsCompiled reports whether the kustomization lists a GeneratedFile.
func (r *Result) IsCompiled() bool { return slices.Contains(r.Compiled, r.builder.policyAt.root) }

// RunsBerth reports whether the kustomization, or one that it includes, lists
// berth as a transformer.
func (r *Result) RunsBerth() bool { return r.input.runsBerth }

func (b *builder) isPolicy(t Transformer) bool { return t.Runs(b.Policy) }

// Runs reports whether a transformer's config is the policy itself, or is the short form: a ConfigMap
// that names the policy in "data.policy".
func (t Transformer) Runs(policy *resource.Resource) bool {
	if policy == nil {
		return false
	}
	name := t.Config.Node.Get("data").Get("policy")
	if name != nil && policy.Kind == config.PolicyKind {
		return name.Text() == policy.Name
	}
	return yamledit.Equal(t.Config.Node, policy.Node) && files.Resolve(t.Config.File) == files.Resolve(policy.File)
}
