package kustomize

import (
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/lock"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// rewrite returns a kustomization without berth and its lock.
func (d *rewriting) rewrite(dir string, k *yamledit.Node) (*yamledit.Node, error) {
	k = without(k, "resources", func(entry string) bool {
		isLock := files.Resolve(filepath.Join(dir, entry)) == d.Lock
		d.result.ListsLock = d.result.ListsLock || isLock
		return isLock || filepath.Base(entry) == lock.FileName
	})
	k = without(k, "validators", func(entry string) bool { return slices.ContainsFunc(configsIn(dir, entry), d.isBerth) })

	var transformers []*yamledit.Node
	for i, entry := range k.Get("transformers").Items() {
		if d.upTo == (position{dir, i}) {
			break
		}
		configs := configsIn(dir, entry.Text())
		if !slices.ContainsFunc(configs, d.isBerth) {
			transformers = append(transformers, entry)
			continue
		}
		// A component works on its parent's resources, and has no build of its own.
		patches, err := d.standIn(position{dir, i}, configs, k.Get("kind").Text() != "Component")
		if err != nil {
			return nil, err
		}
		transformers = append(transformers, patches...)
	}
	if dir == d.upTo.dir {
		transformers = append(transformers, keepNames())
	}
	if k.Get("transformers") == nil && transformers == nil {
		return k, nil
	}
	return k.With("transformers", yamledit.List(transformers...)), nil
}

// standIn returns the transformers to run for an entry that has berth in it.
func (b *builder) standIn(at position, configs []*resource.Resource, canBuild bool) ([]*yamledit.Node, error) {
	if patches, done := b.patches[at]; done {
		return patches, nil
	}
	var patches []*yamledit.Node
	for _, c := range configs {
		if !b.isBerth(c) {
			patches = append(patches, inline(c.Node))
			continue
		}
		t := Transformer{Config: c, Dir: at.dir}
		b.result.Transformers = append(b.result.Transformers, t)
		if b.Run == nil || !canBuild || b.isPolicy(c) {
			continue
		}
		before, names, err := b.build(at)
		if err != nil {
			return nil, err
		}
		after, err := b.Run(t, before.Resources)
		if err != nil {
			return nil, err
		}
		for i, r := range before.Resources {
			if !yamledit.Equal(r.Node, after[i]) {
				patches = append(patches, patchTo(r, names[i], after[i]))
			}
		}
	}
	b.patches[at] = patches
	return patches, nil
}

func without(k *yamledit.Node, list string, drop func(entry string) bool) *yamledit.Node {
	entries := k.Get(list)
	if entries.Kind() != yamledit.Sequence {
		return k
	}
	return k.With(list, entries.WithItems(slices.DeleteFunc(slices.Clone(entries.Items()), func(n *yamledit.Node) bool { return drop(n.Text()) })))
}

// configsIn returns the documents of an entry, which is a file or inline text.
// What cannot be read has none, and is left for kustomize to explain.
func configsIn(dir, entry string) []*resource.Resource {
	f, err := files.Parse("", []byte(entry))
	if !strings.Contains(entry, "\n") {
		f, err = files.Read(filepath.Join(dir, entry))
	}
	if err != nil {
		return nil
	}
	return f.Resources
}

func (b *builder) isPolicy(c *resource.Resource) bool {
	return c.File != "" && files.Resolve(c.File) == b.Policy && (c.Kind == config.PolicyKind || c.Kind == "ConfigMap")
}

func (b *builder) isBerth(c *resource.Resource) bool { return b.isPolicy(c) || configuresBerth(c) }

func configuresBerth(c *resource.Resource) bool {
	return c.Group == resource.Group || c.Kind == "ConfigMap" && strings.Contains(c.Annotations.Get("config.kubernetes.io/function"), "berth")
}

// Listed returns the files of berth's configs and of locks that the
// kustomization in a folder lists itself.
func Listed(dir string) (policies, locks []string) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		for _, k := range configsIn(dir, name) {
			policies = append(policies, filesWith(dir, k.Node.Get("transformers"), configuresBerth)...)
			locks = append(locks, filesWith(dir, k.Node.Get("resources"), lock.Is)...)
		}
	}
	return policies, locks
}

func filesWith(dir string, entries *yamledit.Node, wanted func(*resource.Resource) bool) []string {
	var paths []string
	for _, entry := range entries.Items() {
		configs := configsIn(dir, entry.Text())
		if i := slices.IndexFunc(configs, wanted); i >= 0 && configs[i].File != "" {
			paths = append(paths, configs[i].File)
		}
	}
	return paths
}
