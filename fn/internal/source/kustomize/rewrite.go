package kustomize

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"berth.fn/berth/fn/internal/core/crd"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// position is the place of a transformer in the build of the folder root. list is
// the folder that lists the transformer: root itself, or one of its components.
type position struct {
	root, list string
	step       int
}

// end is the step after the last transformer.
const end = -1

// keepState holds the transformers that end each run. They save what kustomize would not print.
var keepState = []byte(keepNames + "---\n" + keepLocal)

// afterComponents are the fields that kustomize acts on once the components have run.
var afterComponents = []string{
	"patches", "patchesStrategicMerge", "patchesJson6902", "namespace", "namePrefix", "nameSuffix", "labels", "commonLabels",
	"commonAnnotations", "replicas", "images", "imageTags", "replacements", "vars", "transformers", "validators",
}

// findings are what one run of kustomize came across.
type findings struct {
	local        []*resource.Resource
	listsLock    bool
	missingLocks []string
	runsBerth    bool
	mergedImages []string
	// These are folders, as in Result.
	included, compiled []string
	// resourceFiles are the entries of resources, some of which are folders.
	resourceFiles []string
	// cutOff says that something comes after the position where the run stopped.
	cutOff bool
	// inspectsOutput says that vars or validators read the transformers' output.
	inspectsOutput bool
	// stopped says that berth made the run fail, and not kustomize.
	stopped bool
}

// rewriter is the file system for one run of kustomize. It changes each
// kustomization file as it is read, and passes other files through.
type rewriter struct {
	disk
	*builder
	findings
	// upTo is where the run stops.
	upTo position
	// users holds, for each component, the kustomizations that are about to read
	// it. kustomize goes depth first, so the last of them reads it next.
	users map[string][]string
	err   error
}

func (d *rewriter) ReadFile(path string) ([]byte, error) {
	data, err := d.disk.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		mayBeLocal := bytes.Contains(data, []byte(resource.Group+"/")) || bytes.Contains(data, []byte(resource.LocalConfig))
		if d.overlay[path] == nil && mayBeLocal && files.Resolve(path) != d.Lock {
			d.noteLocal(documentsIn(files.Relative(path)))
		}
		return data, nil
	}
	stream, err := yamledit.Parse(data)
	if err != nil || len(stream.Docs()) == 0 || settingsOf(stream.Docs()[0]).Len() == 0 && !d.Deployment.isFlux() {
		return data, nil //nolint:nilerr // kustomize says what is wrong with it.
	}
	dir, docs := files.Resolve(filepath.Dir(path)), slices.Clone(stream.Docs())
	if docs[0], err = d.prepare(dir, docs[0]); err == nil {
		docs[0], err = d.rewrite(dir, docs[0])
	}
	if err != nil {
		d.err = err
		return nil, err
	}
	return stream.Render(docs)
}

// prepare applies the options to a kustomization, and notes what it lists.
func (d *rewriter) prepare(dir string, k *yamledit.Node) (*yamledit.Node, error) {
	own := dir == d.own.root
	if own && d.Deployment != nil {
		d.mergedImages, k = d.Deployment.mergedImages(k), d.Deployment.edit(dir, k)
	}
	if d.Outline != nil && d.Outline(dir) {
		k = outline(dir, k, d.Outline)
	}
	if k.Get("openapi").Len() > 0 && !d.ownSchema {
		return nil, errOwnSchema
	}
	if d.Offline {
		if remote := firstRemote(dir, k); remote != "" {
			return nil, fmt.Errorf("%s needs %s, which cannot be fetched offline: copy it into the repository, or run online", files.Relative(dir), remote)
		}
	}
	if isClone(dir) {
		return k, nil
	}
	if !own {
		d.included = append(d.included, dir)
	}
	for _, entry := range k.Get("resources").Items() {
		d.resourceFiles = append(d.resourceFiles, filepath.Join(dir, entry.Text()))
	}
	if uncompiled := without(k, "transformers", IsGenerated); uncompiled.Get("transformers").Len() < k.Get("transformers").Len() {
		if d.compiled = append(d.compiled, dir); !d.keepGenerated && (own || d.Uncompiled) {
			return uncompiled, nil
		}
	}
	return k, nil
}

// noteLocal keeps the locks, policies and local CRDs, which kustomize drops from its output.
// One that arrives twice, through two overlays of one base, is kept once.
func (d *rewriter) noteLocal(documents []*resource.Resource) {
	for _, r := range documents {
		same := func(other *resource.Resource) bool { return yamledit.Equal(other.Node.Get("spec"), r.Node.Get("spec")) }
		if (r.Group == resource.Group || r.IsLocal() && crd.Is(r)) && !slices.ContainsFunc(d.local, same) {
			d.local = append(d.local, r)
		}
	}
}

// rewrite returns a kustomization without berth, and cut off where the run stops.
func (d *rewriter) rewrite(dir string, k *yamledit.Node) (*yamledit.Node, error) {
	root := dir
	if users := d.users[dir]; len(users) > 0 {
		root, d.users[dir] = users[len(users)-1], users[:len(users)-1]
	}
	if dir == d.upTo.root && dir != d.upTo.list {
		whole := k
		k = upToComponent(dir, k, d.upTo.list)
		d.cutOff = d.cutOff || !yamledit.Equal(k, whole)
	}
	for _, entry := range k.Get("components").Items() {
		component := files.Resolve(filepath.Join(dir, entry.Text()))
		d.users[component] = append(d.users[component], dir)
	}

	k = without(k, "resources", func(entry string) bool { return d.skips(root, files.Resolve(filepath.Join(dir, entry))) })
	// With these, kustomize needs time that is cubic in the number of berth's patches.
	k = without(k, "buildMetadata", func(entry string) bool {
		return entry == types.OriginAnnotations || entry == types.TransformerAnnotations
	})
	var validators []*yamledit.Node
	for _, s := range stepsOf(files.Relative(dir), k.Get("validators")) {
		if s.berth == nil {
			validators = append(validators, d.entryOf(dir, s))
		}
		d.checkLoadable(s)
	}
	d.inspectsOutput = d.inspectsOutput || validators != nil || k.Get("vars").Len() > 0
	transformers, err := d.transformers(root, dir, stepsOf(files.Relative(dir), k.Get("transformers")))
	return withEntries(withEntries(k, "validators", validators), "transformers", transformers), err
}

// skips reports whether a resource is a lock to leave out. That goes for any lock
// of the folder being built that does not exist yet, because where it lists two
// policies, one of them has to be locked first.
func (d *rewriter) skips(root, path string) bool {
	d.listsLock = d.listsLock || path == d.Lock
	if (path == d.Lock || root == d.own.root && strings.HasSuffix(path, ".lock.yaml")) && !files.Exists(path) {
		d.missingLocks = append(d.missingLocks, files.Relative(path))
		return true
	}
	return path == d.Lock && d.skipLock
}

// checkLoadable notes if kustomize could not load one of berth's configs. The run
// does not show that, because the config is taken out of it.
func (d *rewriter) checkLoadable(s step) {
	switch {
	case s.berth == nil || d.refusal != nil:
	case s.outside && !d.Unrestricted:
		d.refusal = cannotBuild(fmt.Errorf("%s is not in or below the folder of the kustomization that lists it: %s", s.berth.File, unrestrict))
	case functionOf(s.berth) == "":
		d.refusal = cannotBuild(fmt.Errorf("%s does not say how to run berth: add the annotation config.kubernetes.io/function, as `berth init` does",
			cmp.Or(s.berth.File, s.berth.String())))
	}
}

func (d *rewriter) transformers(root, dir string, steps []step) ([]*yamledit.Node, error) {
	var entries []*yamledit.Node
	for i, s := range steps {
		d.runsBerth = d.runsBerth || s.berth != nil
		d.checkLoadable(s)
		at := position{root, dir, i}
		if at == d.upTo {
			d.cutOff = d.cutOff || i < len(steps)-1
			return append(entries, d.file(dir, keepState)), nil
		}
		if s.needsExec && d.EnableAlphaPlugins && !d.EnableExec {
			return nil, fmt.Errorf("kustomize would silently skip a plugin in %s, since it is a program: pass --enable-exec too", files.Relative(dir))
		}
		if s.berth == nil {
			entries = append(entries, d.entryOf(dir, s))
			continue
		}
		patches, err := d.replacement(Transformer{Config: s.berth, Dir: files.Relative(root), at: at})
		if err != nil {
			return nil, err
		}
		entries = append(entries, d.file(dir, yamledit.Encode(patches...)))
	}
	at := position{root, dir, end}
	if entries = append(entries, d.file(dir, yamledit.Encode(d.patches[at]...))); at == d.upTo {
		entries = append(entries, d.file(dir, keepState))
	}
	return entries, nil
}

func (d *rewriter) entryOf(dir string, s step) *yamledit.Node {
	if s.entry != nil {
		return s.entry
	}
	return d.file(dir, yamledit.Encode(s.config))
}

// file returns an entry for a file of configs that exists only in memory, or nil if
// there are none. Inline entries would not keep their place among the paths.
func (d *rewriter) file(dir string, configs []byte) *yamledit.Node {
	if len(configs) == 0 {
		return nil
	}
	name := fmt.Sprintf(".berth-%d.yaml", len(d.overlay))
	d.overlay[filepath.Join(dir, name)] = configs
	return yamledit.String(name)
}

// replacement returns the built-in transformers that do what one of berth's would.
func (b *builder) replacement(t Transformer) ([]*yamledit.Node, error) {
	if patches, done := b.patches[t.at]; done || b.Run == nil || b.isPolicy(t) {
		return patches, nil
	}
	if kustomizationIn(t.at.root).Get("kind").Text() == types.ComponentKind {
		return nil, fmt.Errorf("%s runs berth in a component of a component, which berth cannot follow: list the transformer in a kustomization", files.Relative(t.at.list))
	}
	before, err := b.snapshot(t.at)
	if err != nil {
		return nil, err
	}
	var after []*yamledit.Node
	if b.unlocked(func() { after, err = b.Run(t, before.Resources, before.local) }); err != nil {
		return nil, err
	}
	b.patches[t.at], err = before.patchesTo(after, t.at)
	return b.patches[t.at], err
}

// upToComponent returns a kustomization that ends with one of its components.
func upToComponent(dir string, k *yamledit.Node, component string) *yamledit.Node {
	for _, field := range afterComponents {
		k = k.With(field, nil)
	}
	entries := k.Get("components").Items()
	last := slices.IndexFunc(entries, func(entry *yamledit.Node) bool { return files.Resolve(filepath.Join(dir, entry.Text())) == component })
	return withEntries(k, "components", entries[:last+1])
}

// settingsOf returns a kustomization without the fields that only say what it is.
func settingsOf(k *yamledit.Node) *yamledit.Node {
	if k.Kind() != yamledit.Mapping {
		return nil
	}
	return k.With("apiVersion", nil).With("kind", nil)
}

// without removes entries from one of a kustomization's lists.
func without(k *yamledit.Node, list string, unwanted func(entry string) bool) *yamledit.Node {
	return withEntries(k, list, slices.DeleteFunc(slices.Clone(k.Get(list).Items()), func(entry *yamledit.Node) bool { return unwanted(entry.Text()) }))
}

// withEntries sets one of a kustomization's lists. A field that is not a list is
// left as it is, so that kustomize reports it.
func withEntries(k *yamledit.Node, list string, entries []*yamledit.Node) *yamledit.Node {
	old, entries := k.Get(list), yamledit.List(entries...).Items()
	if old.Kind() == yamledit.Scalar || old.Kind() == yamledit.Mapping || len(entries) == 0 && old.Len() == 0 {
		return k
	}
	return k.With(list, yamledit.List(entries...))
}
