package kustomize

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file finds berth among the transformers that a kustomization lists, without running kustomize.
// A config is the resource that configures a plugin. An entry of "transformers" may be the text of
// some configs, a file of them, or a folder whose kustomization lists such files.

// Transformer is a config for berth that a kustomization lists.
type Transformer struct {
	Config *resource.Resource
	// Dir is the folder of the kustomization, or of the one that uses the component.
	Dir string

	at position
}

// Listed returns the transformers of berth, and the locks, that the kustomization
// in a folder lists itself or through its components, in kustomize's order.
func (c *Cache) Listed(dir string) (transformers []Transformer, locks []*resource.Resource) {
	rd := &c.reader
	for _, list := range rd.withComponents(dir) {
		for _, entry := range rd.kustomizationIn(list).Get("resources").Items() {
			for _, r := range rd.documentsIn(filepath.Join(list, entry.Text())) {
				if lock.Is(r) {
					locks = append(locks, r)
				}
			}
		}
	}
	return rd.transformersOf(dir), locks
}

// transformersOf returns the transformers that Listed does.
func (rd *reader) transformersOf(dir string) []Transformer {
	var transformers []Transformer
	for _, list := range rd.withComponents(dir) {
		for i, s := range rd.stepsOf(list, rd.kustomizationIn(list).Get("transformers")) {
			if s.berth != nil {
				at := position{root: rd.resolve(dir), list: rd.resolve(list), step: i}
				transformers = append(transformers, Transformer{Config: s.berth, Dir: dir, at: at})
			}
		}
	}
	return transformers
}

// withComponents returns the folders of a kustomization's components, and then its own.
func (rd *reader) withComponents(dir string) []string {
	var dirs []string
	for _, entry := range rd.kustomizationIn(dir).Get("components").Items() {
		dirs = append(dirs, files.Relative(filepath.Join(rd.resolve(dir), entry.Text())))
	}
	return append(dirs, dir)
}

// step is one of a kustomization's transformers or validators. Exactly one of the fields "berth",
// "config" and "entry" is set.
type step struct {
	// berth is a config for berth, and config is one for another plugin.
	berth  *resource.Resource
	config *yamledit.Node
	// entry is a path, as the list holds it.
	entry *yamledit.Node
	// outside says that berth's config is a file outside the kustomization's folder.
	outside bool
	// needsExec says that the step runs a program.
	needsExec bool
}

// stepsOf returns the steps of a list in the order that kustomize runs them: the inline configs first,
// and then the paths. An inline entry becomes one step for each of its configs. So does a path that has
// a config for berth. Any other path stays a single step.
func (rd *reader) stepsOf(dir string, entries *yamledit.Node) []step {
	var inlines, paths []step
	for _, entry := range entries.Items() {
		configs := inlineConfigs(entry.Text())
		if configs != nil {
			inlines = append(inlines, stepsFor(configs)...)
		} else {
			paths = append(paths, rd.stepsAt(dir, entry)...)
		}
	}
	return append(inlines, paths...)
}

// stepsAt returns the steps for an entry that is a path.
func (rd *reader) stepsAt(dir string, entry *yamledit.Node) []step {
	if IsGenerated(entry.Text()) {
		return []step{{entry: entry}}
	}
	configs := rd.configsIn(dir, entry.Text())
	if !slices.ContainsFunc(configs, configuresBerth) {
		return []step{{entry: entry, needsExec: slices.ContainsFunc(configs, isProgram)}}
	}
	steps := stepsFor(configs)
	file := rd.locate(filepath.Join(dir, entry.Text()))
	for i := range steps {
		steps[i].outside = file.exists && !file.isDir && !files.IsWithin(file.path, rd.resolve(dir))
	}
	return steps
}

// stepsFor returns a step for each config.
func stepsFor(configs []*resource.Resource) []step {
	var steps []step
	for _, c := range configs {
		if configuresBerth(c) {
			steps = append(steps, step{berth: c.As(c.Node)}) // The caller gets a copy of what the reader shares.
		} else {
			steps = append(steps, step{config: c.Node, needsExec: isProgram(c)})
		}
	}
	return steps
}

// inlineConfigs returns the documents of an entry that is inline text, or nil for a path.
func inlineConfigs(entry string) []*resource.Resource {
	documents := documentsOf([]byte(entry))
	if len(documents) == 0 || !documents[0].IsKRM() {
		return nil
	}
	return documents
}

// functionOf returns the annotation that tells kustomize how to run a plugin, or "". kustomize also
// accepts two older annotations.
func functionOf(c *resource.Resource) string {
	return cmp.Or(c.Annotations.Get(runtimeutil.FunctionAnnotationKey), c.Annotations.Get("config.k8s.io/function"),
		c.Annotations.Get("config.kubernetes.io/container"))
}

// configuresBerth reports whether a config is a policy, or a ConfigMap whose function is berth.
func configuresBerth(c *resource.Resource) bool {
	isShortForm := c.Kind == "ConfigMap" && strings.Contains(functionOf(c), "berth")
	return c.Group == resource.Group || isShortForm
}

// isProgram reports whether a config runs an exec function, which needs --enable-exec.
func isProgram(c *resource.Resource) bool {
	declaration, err := yamledit.Parse(functionOf(c))
	return err == nil && len(declaration.Docs()) == 1 && declaration.Docs()[0].Get("exec") != nil
}

// configsIn returns the documents of an entry, which is inline text, a file, or
// a kustomization that does nothing but list files.
func (rd *reader) configsIn(dir, entry string) []*resource.Resource {
	if configs := inlineConfigs(entry); configs != nil {
		return configs
	}
	path := filepath.Join(dir, entry)
	k := rd.kustomizationIn(path)
	onlyListsResources := k != nil && settingsOf(k).With("resources", nil).Len() == 0
	if !onlyListsResources {
		return rd.documentsIn(path)
	}
	var configs []*resource.Resource
	for _, entry := range k.Get("resources").Items() {
		documents := rd.documentsIn(filepath.Join(path, entry.Text()))
		if documents == nil {
			return nil
		}
		configs = append(configs, documents...)
	}
	return configs
}
