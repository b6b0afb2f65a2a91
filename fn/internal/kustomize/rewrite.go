package kustomize

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// position is a place among the steps of a list, which is the folder of the
// kustomization root or of one of its components.
type position struct {
	root, list string
	step       int
}

// end is the step that follows all others.
const end = -1

// afterComponents are the fields that kustomize acts on once the components have run.
var afterComponents = []string{
	"patches", "patchesStrategicMerge", "patchesJson6902", "namespace", "namePrefix", "nameSuffix", "labels", "commonLabels",
	"commonAnnotations", "replicas", "images", "imageTags", "replacements", "vars", "transformers", "validators",
}

// rewriting is the disk as one build sees it.
type rewriting struct {
	filesys.FileSystem
	*builder
	// upTo is where the build stops. It is zero for a whole one.
	upTo position
	// users holds, for each component, the kustomizations that are about to read
	// it. kustomize goes depth first, so the last is the next.
	users map[string][]string
	local []*resource.Resource
	err   error
}

func (d *rewriting) ReadFile(path string) ([]byte, error) {
	data, err := d.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		if bytes.Contains(data, []byte(resource.Group+"/")) {
			d.noteLocal(documentsIn(relative(path)))
		}
		return data, nil
	}
	stream, err := yamledit.Parse(data)
	if err != nil || len(stream.Docs()) != 1 || stream.Docs()[0].Kind() != yamledit.Mapping {
		return data, nil //nolint:nilerr // kustomize says what is wrong with it.
	}
	doc, err := d.rewrite(files.Resolve(filepath.Dir(path)), stream.Docs()[0])
	if err != nil {
		d.err = err
		return nil, err
	}
	return stream.Render([]*yamledit.Node{doc})
}

// noteLocal keeps the locks and policies, which kustomize leaves out of its
// output. Two overlays of one base each bring the same.
func (d *rewriting) noteLocal(documents []*resource.Resource) {
	for _, r := range documents {
		same := func(other *resource.Resource) bool { return yamledit.Equal(other.Node.Get("spec"), r.Node.Get("spec")) }
		if r.Group == resource.Group && !slices.ContainsFunc(d.local, same) {
			d.local = append(d.local, r)
		}
	}
}

// rewrite returns a kustomization without berth, and cut off where the build stops.
func (d *rewriting) rewrite(dir string, k *yamledit.Node) (*yamledit.Node, error) {
	root := dir
	if users := d.users[dir]; len(users) > 0 {
		root, d.users[dir] = users[len(users)-1], users[:len(users)-1]
	}
	if dir == d.upTo.root && dir != d.upTo.list {
		k = upToComponent(dir, k, d.upTo.list)
	}
	for _, entry := range k.Get("components").Items() {
		component := files.Resolve(filepath.Join(dir, entry.Text()))
		d.users[component] = append(d.users[component], dir)
	}

	k = withEntries(k, "resources", slices.DeleteFunc(slices.Clone(k.Get("resources").Items()), func(entry *yamledit.Node) bool {
		path := files.Resolve(filepath.Join(dir, entry.Text()))
		d.listsLock = d.listsLock || path == d.Lock
		// Where two policies stand side by side, one of them has to be locked first.
		return path == d.Lock || root == d.own.root && isMissingLock(path)
	}))
	// Tracking origins takes time cubic in the number of berth's patches.
	k = withEntries(k, "buildMetadata", slices.DeleteFunc(slices.Clone(k.Get("buildMetadata").Items()), func(entry *yamledit.Node) bool {
		return entry.Text() == types.OriginAnnotations || entry.Text() == types.TransformerAnnotations
	}))
	var validators []*yamledit.Node
	for _, s := range stepsOf(dir, k.Get("validators")) {
		if s.berth == nil {
			validators = append(validators, s.entry)
		}
	}
	transformers, err := d.transformers(root, dir, stepsOf(relative(dir), k.Get("transformers")))
	return withEntries(withEntries(k, "validators", validators), "transformers", transformers), err
}

func (d *rewriting) transformers(root, dir string, steps []step) ([]*yamledit.Node, error) {
	var entries []*yamledit.Node
	for i, s := range steps {
		at := position{root, dir, i}
		if at == d.upTo {
			return append(entries, keepNames()), nil
		}
		if s.needsExec && d.EnableAlphaPlugins && !d.EnableExec {
			return nil, fmt.Errorf("kustomize would silently skip a plugin in %s, since it is a program: pass --enable-exec too", relative(dir))
		}
		if s.berth == nil {
			entries = append(entries, s.entry)
			continue
		}
		patches, err := d.standIn(Transformer{Config: s.berth, Dir: relative(root), at: at})
		if err != nil {
			return nil, err
		}
		entries = append(entries, patches...)
	}
	if at := (position{root, dir, end}); at != d.upTo {
		return append(entries, d.patches[at]...), nil
	}
	return append(entries, keepNames()), nil
}

// standIn returns the built-in transformers that do what one of berth's would.
func (b *builder) standIn(t Transformer) ([]*yamledit.Node, error) {
	if patches, done := b.patches[t.at]; done || b.Run == nil || b.isPolicy(t) {
		return patches, nil
	}
	if kustomizationIn(t.at.root).Get("kind").Text() == "Component" {
		return nil, fmt.Errorf("%s runs berth in a component of a component, which berth cannot follow: list the transformer in a kustomization", relative(t.at.list))
	}
	before, err := b.snapshot(t.at)
	if err != nil {
		return nil, err
	}
	after, err := b.Run(t, before.Resources, before.local)
	if err != nil {
		return nil, err
	}
	b.patches[t.at] = before.patchesTo(after)
	return b.patches[t.at], nil
}

func upToComponent(dir string, k *yamledit.Node, component string) *yamledit.Node {
	for _, field := range afterComponents {
		k = k.With(field, nil)
	}
	entries := k.Get("components").Items()
	last := slices.IndexFunc(entries, func(entry *yamledit.Node) bool { return files.Resolve(filepath.Join(dir, entry.Text())) == component })
	return withEntries(k, "components", entries[:last+1])
}

// withEntries sets a list. One that stays empty is left as it is, malformed or not.
func withEntries(k *yamledit.Node, list string, entries []*yamledit.Node) *yamledit.Node {
	if len(entries) == 0 && len(k.Get(list).Items()) == 0 {
		return k
	}
	return k.With(list, yamledit.List(entries...))
}

func isMissingLock(path string) bool {
	return strings.HasSuffix(path, ".lock.yaml") && !files.Exists(path)
}

// relative returns a path as seen from the current folder, for messages.
func relative(path string) string {
	if rel, err := filepath.Rel(files.Resolve("."), path); err == nil {
		return rel
	}
	return path
}
