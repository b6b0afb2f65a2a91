package kustomize

import (
	"bytes"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file changes each kustomization in memory while kustomize reads it, so that kustomize stops
// where the builder wants and never starts berth. For a run that stops at policy.yaml:
//
//	transformers: [labels.yaml, policy.yaml, last.yaml]    becomes
//	transformers: [labels.yaml, .berth-0.yaml]
//
// The file .berth-0.yaml exists only in memory, and holds keepState. On the way, the rewriter collects
// findings about the files that kustomize reads.

// position is the place of a transformer in a build.
type position struct {
	// root is the folder that is built.
	root string
	// list is the folder that lists the transformer: root itself, or one of its components.
	list string
	// step is the transformer's index among the steps of that list, or end.
	step int
}

// endOf returns the position after the last transformer of a folder.
func endOf(root string) position { return position{root: root, list: root, step: end} }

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
	// local, missingLocks, included and compiled become the fields of Result with the same names.
	local              []*resource.Resource
	missingLocks       []string
	included, compiled []string
	// listsLock says that a kustomization lists Options.Lock.
	listsLock bool
	// runsBerth says that a kustomization lists berth as a transformer.
	runsBerth bool
	// resourceFiles are the entries of "resources", some of which are folders.
	resourceFiles []string
	// cutOff says that something comes after the position where the run stopped.
	cutOff bool
	// inspectsOutput says that "vars" or "validators" read the transformers' output.
	inspectsOutput bool
	// mayVary is as in Result.MayVary.
	mayVary bool
	// hasDownloads says that a file in memory has taken the place of a URL.
	hasDownloads bool
	// archives and releases are what the methods of Result with those names return.
	archives []lock.Chart
	releases []*chart.Release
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
	// isReplay says that the cache is reading, and not kustomize. Options.Run must not be called then.
	isReplay bool
	// ranTransformer says that Options.Run was called.
	ranTransformer bool
	// err is why berth has made the run fail.
	err error
}

// errNeedsTransformer ends a replay that would have to call Options.Run.
var errNeedsTransformer = errors.New("a kustomization lists another of berth's transformers")

func (b *builder) newRewriter(upTo position) *rewriter {
	d := disk{FileSystem: filesys.MakeFsOnDisk(), files: b.reader, overlay: Overlay{}, root: b.Root, tool: "berth"}
	maps.Copy(d.overlay, b.Pending)
	maps.Copy(d.overlay, b.Overlay)
	if b.Deployment.hasRoot() {
		d.tool = b.Deployment.Tool
	}
	return &rewriter{disk: d, builder: b, upTo: upTo, users: map[string][]string{}}
}

// newReplay returns a rewriter for the cache to read from. The cache may ask for files that are
// no longer part of the build, so it works on a copy of the builder.
func (b *builder) newReplay(upTo position) *rewriter {
	scratch := *b
	d := scratch.newRewriter(upTo)
	d.isReplay = true
	return d
}

// ReadFile returns a kustomization as the run needs it, and any other file as it is.
func (d *rewriter) ReadFile(path string) ([]byte, error) {
	data, err := d.disk.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if filepath.Base(path) == GeneratedFile {
		if conflict := files.FindConflict(files.Relative(path), data); conflict != nil {
			_, _, isReadable := conflict.Sides()
			d.err = conflict.Refusal(isReadable)
			return nil, d.err
		}
	}
	if !files.IsKustomizationFile(path) {
		d.noteLocal(path, data)
		return data, nil
	}
	stream, err := yamledit.Parse(data)
	if err != nil || d.isEmpty(stream) {
		return data, nil //nolint:nilerr // kustomize says what is wrong with it.
	}

	dir := d.reader.resolve(filepath.Dir(path))
	docs := slices.Clone(stream.Docs())
	if err := checkOneSpelling(docs[0]); err != nil {
		d.err = &files.Error{Path: files.Relative(path), Err: err}
		return nil, d.err
	}
	docs[0], err = d.prepare(dir, WithDocumentedNames(docs[0]))
	if err == nil {
		docs[0], err = d.rewrite(dir, docs[0])
	}
	if err != nil {
		d.err = err
		return nil, err
	}
	return stream.Render(docs)
}

// isEmpty reports whether a kustomization has too little in it to be built.
func (d *rewriter) isEmpty(stream *yamledit.Stream) bool {
	if len(stream.Docs()) == 0 {
		return true
	}
	return settingsOf(stream.Docs()[0]).Len() == 0 && !d.Deployment.acceptsEmpty()
}

// prepare applies the Deployment, ReducesToOutline, Offline and Uncompiled options to the kustomization in dir,
// and adds what it lists to the findings.
func (d *rewriter) prepare(dir string, k *yamledit.Node) (*yamledit.Node, error) {
	isRoot := dir == d.policyAt.root
	if isRoot {
		k = d.Deployment.edit(dir, k)
	}
	if d.ReducesToOutline != nil && d.ReducesToOutline(dir) {
		k = outline(dir, k, d.ReducesToOutline)
	}
	d.mayVary = d.mayVary || d.mayRunProgram(k)
	if k.Get("openapi").Len() > 0 && !d.ownSchema {
		return nil, errOwnSchema
	}
	k, err := d.withCharts(dir, k)
	if err != nil {
		return nil, err
	}
	if d.Offline {
		remote := d.reader.firstRemote(dir, k)
		if remote != "" {
			return nil, problem.Errorf("%s needs %s, which cannot be fetched offline", files.Relative(dir), remote).
				Fix("copy it into the repository, or run online")
		}
	}
	if d.reader.isClone(dir) {
		return k, nil // The findings are about local files, and not about remote bases.
	}
	if !isRoot {
		d.included = append(d.included, dir)
	}
	for _, entry := range k.Get("resources").Items() {
		d.resourceFiles = append(d.resourceFiles, filepath.Join(dir, entry.Text()))
	}
	uncompiled := withoutEntries(k, "transformers", IsGenerated)
	isCompiled := uncompiled.Get("transformers").Len() < k.Get("transformers").Len()
	if !isCompiled {
		return k, nil
	}
	d.compiled = append(d.compiled, dir)
	if !d.keepGenerated && (isRoot || d.Uncompiled) {
		return uncompiled, nil
	}
	return k, nil
}

// noteLocal adds the locks, policies and local CRDs in a file to the findings, because kustomize drops
// them from its output. A resource that arrives twice, through two overlays of one base, is added once.
func (d *rewriter) noteLocal(path string, data []byte) {
	mayBeLocal := bytes.Contains(data, []byte(resource.Group+"/")) || bytes.Contains(data, []byte(resource.LocalConfig))
	isInMemory := d.overlay[path] != nil
	if !mayBeLocal || isInMemory || d.reader.resolve(path) == d.Lock {
		return
	}
	for _, r := range d.reader.documentsIn(files.Relative(path)) {
		isLocalCRD := r.IsLocal() && crd.Is(r)
		if r.Group != resource.Group && !isLocalCRD {
			continue
		}
		isSame := func(other *resource.Resource) bool { return yamledit.Equal(other.Node.Get("spec"), r.Node.Get("spec")) }
		if !slices.ContainsFunc(d.local, isSame) {
			d.local = append(d.local, r.As(r.Node)) // The caller gets a copy of what the reader shares.
		}
	}
}

// rewrite returns a kustomization without berth, and cut off where the run stops.
func (d *rewriter) rewrite(dir string, k *yamledit.Node) (*yamledit.Node, error) {
	root := d.popUser(dir)
	stopsInComponent := dir == d.upTo.root && dir != d.upTo.list
	if stopsInComponent {
		whole := k
		k = d.upToComponent(dir, k, d.upTo.list)
		d.cutOff = d.cutOff || !yamledit.Equal(k, whole)
	}
	for _, entry := range k.Get("components").Items() {
		component := d.reader.resolve(filepath.Join(dir, entry.Text()))
		d.users[component] = append(d.users[component], dir)
	}

	k = d.dropLocks(root, dir, k)
	k = d.withDownloads(dir, k)
	// With these two annotations, kustomize needs time that is cubic in the number of berth's patches.
	k = withoutEntries(k, "buildMetadata", func(entry string) bool {
		return entry == types.OriginAnnotations || entry == types.TransformerAnnotations
	})

	// kustomize fills in "vars" after the last transformer, so berth as a function gets them as they are written.
	if d.upTo.step != end && k.Get("vars").Len() > 0 {
		k = k.With("vars", yamledit.List())
		d.cutOff = true
	}

	validators := d.rewriteValidators(dir, d.reader.stepsOf(files.Relative(dir), k.Get("validators")))
	d.inspectsOutput = d.inspectsOutput || validators != nil || k.Get("vars").Len() > 0
	k = withEntries(k, "validators", validators)

	transformers, err := d.rewriteTransformers(root, dir, d.reader.stepsOf(files.Relative(dir), k.Get("transformers")))
	return withEntries(k, "transformers", transformers), err
}

// popUser returns the folder of the kustomization that is reading the component in dir, and removes that
// folder from d.users. If dir is no component, it returns dir.
func (d *rewriter) popUser(dir string) string {
	users := d.users[dir]
	if len(users) == 0 {
		return dir
	}
	last := len(users) - 1
	d.users[dir] = users[:last]
	return users[last]
}

// dropLocks returns the kustomization in dir without the locks that must stay out of the run, and
// notes in the findings which locks it lists. root is the folder whose build dir is part of.
//
// Options.Lock is dropped if it does not exist yet, or under skipLock. Any other lock of the folder
// being built is dropped too if it does not exist, because a folder that lists two policies has to
// get one lock before the other.
func (d *rewriter) dropLocks(root, dir string, k *yamledit.Node) *yamledit.Node {
	var kept []*yamledit.Node
	for _, entry := range k.Get("resources").Items() {
		path := d.reader.resolve(filepath.Join(dir, entry.Text()))
		isPolicyLock := path == d.Lock
		isLockOfRoot := root == d.policyAt.root && strings.HasSuffix(path, ".lock.yaml")
		if isPolicyLock {
			d.listsLock = true
		}
		if (isPolicyLock || isLockOfRoot) && !files.Exists(path) {
			d.missingLocks = append(d.missingLocks, files.Relative(path))
			continue
		}
		if isPolicyLock && d.skipLock {
			continue
		}
		kept = append(kept, entry)
	}
	return withEntries(k, "resources", kept)
}

// upToComponent returns a kustomization that ends with one of its components.
func (d *rewriter) upToComponent(dir string, k *yamledit.Node, component string) *yamledit.Node {
	for _, field := range afterComponents {
		k = k.With(field, nil)
	}
	entries := k.Get("components").Items()
	last := slices.IndexFunc(entries, func(entry *yamledit.Node) bool {
		return d.reader.resolve(filepath.Join(dir, entry.Text())) == component
	})
	return withEntries(k, "components", entries[:last+1])
}
