package kustomize

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file decides which runs of kustomize the cache may store on disk for later commands.
//
// The cache knows a run only by its recording, which is the list of kustomize's calls to the file
// system, with their answers. A run is hermetic if its output depends on nothing else, and not on
// where the repository is checked out. For example:
//
//	resources: [../base, web.yaml]              is hermetic, if ../base is
//	resources: [github.com/org/repo//base]      is not, since the remote branch may move
//	helmCharts: [{name: redis}]                 is not, since Helm reads its files itself
//
// Storing a run that is not hermetic could give a later command a stale build, while refusing a
// hermetic run only costs time. So whatever is not known to be hermetic is refused.

// hermeticFields are the fields of a kustomization whose effect depends only on the files that they
// name. These fields are left out on purpose:
//
//   - "helmCharts" and the other fields for Helm run a program that the recording does not see.
//   - "secretGenerator" puts a hash of secret values into a name.
//   - "vars" makes kustomize log warnings that the recording misses.
var hermeticFields = []string{
	"apiVersion", "kind", "metadata", "openapi", "buildMetadata", "sortOptions", "configurations", "crds",
	"resources", "bases", "components", "generators", "transformers", "validators",
	"configMapGenerator", "generatorOptions", "patches", "patchesStrategicMerge", "patchesJson6902", "replacements",
	"namespace", "namePrefix", "nameSuffix", "labels", "commonLabels", "commonAnnotations", "images", "imageTags", "replicas",
}

// hermeticPlugins are the built-in plugins whose effect depends only on the files that they name.
// ValueAddTransformer is left out on purpose, since it may take the name of the folder as its value.
var hermeticPlugins = []string{
	"AnnotationsTransformer", "ConfigMapGenerator", "HashTransformer", "ImageTagTransformer", "LabelTransformer",
	"NamespaceTransformer", "PatchJson6902Transformer", "PatchStrategicMergeTransformer", "PatchTransformer",
	"PrefixSuffixTransformer", "PrefixTransformer", "SuffixTransformer", "ReplacementTransformer", "ReplicaCountTransformer",
}

// pathFields are the fields, at any depth of a kustomization or a built-in plugin, whose strings
// kustomize may load as a path or a URL.
var pathFields = []string{
	"resources", "bases", "components", "generators", "transformers", "validators", "configurations", "crds",
	"patches", "patchesStrategicMerge", "path", "paths", "files", "env", "envs",
}

// isPathField ignores case as kustomize does. An exact comparison would let a URL under "Path" pass unchecked.
func isPathField(field string) bool {
	return slices.ContainsFunc(pathFields, func(name string) bool { return strings.EqualFold(name, field) })
}

// isHermetic reports whether the recording has all that the run depended on, and would mean the
// same in another checkout.
func (r *recorder) isHermetic() bool {
	for _, c := range r.calls {
		if !filepath.IsLocal(c.Path) {
			return false // The path lies outside the checkout.
		}
	}
	for _, file := range r.served {
		if files.IsKustomizationFile(file.path) && !r.isHermeticKustomization(filepath.Dir(file.path), file.data) {
			return false
		}
	}
	return true
}

func (r *recorder) isHermeticKustomization(dir string, data []byte) bool {
	documents := documentsOf(data)
	if len(documents) != 1 {
		return false
	}
	k := documents[0].Node
	for field := range k.Fields() {
		if !slices.Contains(hermeticFields, field) {
			return false
		}
	}
	for _, list := range []string{"generators", "transformers", "validators"} {
		for _, entry := range k.Get(list).Items() {
			if !r.hasOnlyHermeticPlugins(dir, entry.Text()) {
				return false
			}
		}
	}
	return r.loadsOnlyLocalFiles(dir, k)
}

// hasOnlyHermeticPlugins checks one entry of "generators", "transformers" or "validators".
func (r *recorder) hasOnlyHermeticPlugins(dir, entry string) bool {
	configs := r.configsIn(dir, entry)
	if configs == nil {
		return false
	}
	for _, config := range configs {
		isListed := config.APIVersion == "builtin" && slices.Contains(hermeticPlugins, config.Kind)
		if !isListed || !r.loadsOnlyLocalFiles(dir, config.Node) {
			return false
		}
	}
	return true
}

// configsIn returns the plugins' configs in an entry that is inline text or a file. It returns nil
// for a folder, because the folder's kustomization may change its configs in any way.
func (r *recorder) configsIn(dir, entry string) []*resource.Resource {
	if configs := inlineConfigs(entry); configs != nil {
		return configs
	}
	path := filepath.Join(dir, entry)
	for _, file := range r.served {
		if file.path == path {
			return documentsOf(file.data)
		}
	}
	return nil
}

// loadsOnlyLocalFiles reports whether each path in a map, at any depth, stays in the checkout.
func (r *recorder) loadsOnlyLocalFiles(dir string, object *yamledit.Node) bool {
	for field, value := range object.Fields() {
		if !r.fieldLoadsOnlyLocalFiles(dir, field, value) {
			return false
		}
	}
	return true
}

// fieldLoadsOnlyLocalFiles checks the value of one field, or one item of that value.
func (r *recorder) fieldLoadsOnlyLocalFiles(dir, field string, value *yamledit.Node) bool {
	if value.Kind() == yamledit.Mapping {
		return r.loadsOnlyLocalFiles(dir, value)
	}
	for _, item := range value.Items() {
		if !r.fieldLoadsOnlyLocalFiles(dir, field, item) {
			return false
		}
	}
	if value.Kind() != yamledit.Scalar || !isPathField(field) {
		return true
	}
	path := fieldpath.Text(value)
	if strings.EqualFold(field, "files") {
		path = withoutKey(path)
	}
	return r.isLocal(dir, path)
}

// anyURL matches the start of a URL with any scheme, such as git::https:// or file://. kustomize
// clones even a file:// URL with git.
var anyURL = regexp.MustCompile(`^(?i)(git::)?[a-z]+://`)

// isLocal reports whether a path in the kustomization of dir leads to the same file in any checkout.
// A path such as ../../repo/base, which leaves the checkout and comes back, does not.
func (r *recorder) isLocal(dir, entry string) bool {
	if remoteEntry.MatchString(entry) || anyURL.MatchString(entry) || filepath.IsAbs(entry) {
		return false
	}
	return filepath.IsLocal(filepath.Join(relativeTo(r.top, dir), entry))
}

// documentsOf returns the documents of a YAML text, or nil if the text does not parse.
func documentsOf(data []byte) []*resource.Resource {
	f, err := files.Parse("", data)
	if err != nil {
		return nil
	}
	return f.Resources
}
