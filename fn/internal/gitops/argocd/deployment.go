package argocd

import (
	"maps"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// setKustomize sets how a target is built, if its folder is a kustomization.
func (f folder) setKustomize(t *gitops.Target) {
	settings := f.kustomizeSettings()
	t.Deployment = deployment(f.application, settings)
	t.Variant = group + settings.JSON()
	t.ChangesImages = settings.Get("images").Len()+settings.Get("patches").Len()+settings.Get("components").Len() > 0
}

// kustomizeSettings returns the source's kustomize field with its variables filled in.
func (f folder) kustomizeSettings() *yamledit.Node {
	settings := f.settings.Get(kustomizeTool)
	for i, image := range texts(settings, "images") {
		images := slices.Clone(settings.Get("images").Items())
		images[i] = yamledit.String(f.substitute(image))
		settings = settings.With("images", yamledit.List(images...))
	}
	withVariables := []string{"commonLabels"}
	if isOn(settings, "commonAnnotationsEnvsubst") {
		withVariables = append(withVariables, "commonAnnotations")
	}
	for _, field := range withVariables {
		for key, value := range settings.Get(field).Fields() {
			settings = settings.With(field, settings.Get(field).With(key, yamledit.String(f.substitute(fieldpath.Text(value)))))
		}
	}
	return settings
}

// deployment returns how Argo CD builds a source. settings is the source's kustomize field.
func deployment(object *resource.Resource, settings *yamledit.Node) *kustomize.Deployment {
	capabilities := capabilitiesIn(settings)
	return &kustomize.Deployment{
		Capabilities: &capabilities,
		Object:       object,
		Tool:         "Argo CD",
		Edit:         func(k *kustomize.Kustomization) { edit(k, settings) },
	}
}

// edit does what Argo CD does before a build, where it runs `kustomize edit` for each setting.
func edit(k *kustomize.Kustomization, settings *yamledit.Node) {
	k.Set("namePrefix", settings.Get("namePrefix"))
	k.Set("nameSuffix", settings.Get("nameSuffix"))
	k.Add("patches", settings.Get("patches").Items()...)

	components := settings.Get("components").Items()
	if isOn(settings, "ignoreMissingComponents") {
		components = k.Existing(components)
	}
	k.Add("components", components...)
	k.Set("namespace", settings.Get("namespace"))

	addReplicas(k, settings)
	addAnnotations(k, settings)
	addLabels(k, settings)
	setImages(k, settings.Get("images").Items())
}

func addReplicas(k *kustomize.Kustomization, settings *yamledit.Node) {
	for _, replicas := range settings.Get("replicas").Items() {
		// Argo CD also takes the number as a string, which kustomize does not.
		count := unquoted(replicas.Get("count").Text())
		if count != nil {
			k.Add("replicas", replicas.With("count", count))
		}
	}
}

// unquoted returns the value that a text stands for in YAML, such as the number 3 for "3". It
// returns nil if there is none.
func unquoted(text string) *yamledit.Node {
	stream, err := yamledit.Parse(text)
	if err != nil || len(stream.Docs()) != 1 {
		return nil
	}
	return stream.Docs()[0]
}

func addAnnotations(k *kustomize.Kustomization, settings *yamledit.Node) {
	for key, value := range settings.Get("commonAnnotations").Fields() {
		annotations := k.Node.Get("commonAnnotations").With(key, value)
		k.Node = k.Node.With("commonAnnotations", annotations)
	}
}

// addLabels adds commonLabels as an entry of labels. Argo CD puts them into selectors too, unless
// labelWithoutSelector is set.
func addLabels(k *kustomize.Kustomization, settings *yamledit.Node) {
	labels := settings.Get("commonLabels")
	if labels.Len() == 0 {
		return
	}
	entry := yamledit.Map().With("pairs", labels).With("includeTemplates", settings.Get("labelIncludeTemplates"))
	if !isOn(settings, "labelWithoutSelector") {
		entry = entry.With("includeSelectors", yamledit.Bool(true))
	}
	k.Add("labels", entry)
}

// setImages does what `kustomize edit set image` does with arguments such as "app:2" and
// "app=mirror/app:*". Each replaces the entry of the same name, and the list ends up sorted.
func setImages(k *kustomize.Kustomization, arguments []*yamledit.Node) {
	if len(arguments) == 0 {
		return
	}
	byName := map[string]*yamledit.Node{}
	for _, entry := range slices.Backward(k.Entries("images")) {
		byName[fieldpath.NameOf(entry)] = entry // Of two entries with one name, the first stays.
	}
	for _, argument := range arguments {
		name, ref := splitArgument(argument.Text())
		byName[name] = imageEntry(name, ref, byName[name])
	}
	var entries []*yamledit.Node
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		entries = append(entries, byName[name])
	}
	k.SetEntries("images", entries)
}

// splitArgument returns the name of the image that an argument is for, and the parts that it sets.
// Both "app:2" and "app=mirror/app:2" are for app and set the tag, but only the second sets a name.
func splitArgument(argument string) (name string, ref imageref.Ref) {
	name, reference, renames := strings.Cut(argument, "=")
	if renames {
		return name, imageref.Split(reference)
	}
	ref = imageref.Split(argument)
	return ref.Name, imageref.Ref{Tag: ref.Tag, Digest: ref.Digest}
}

// imageEntry returns an entry of images. A part that is * keeps its value from the old entry.
func imageEntry(name string, ref imageref.Ref, old *yamledit.Node) *yamledit.Node {
	entry := yamledit.Map().With("name", yamledit.String(name))
	set := func(field, value string) {
		if value == "*" {
			entry = entry.With(field, old.Get(field))
		} else if value != "" {
			entry = entry.With(field, yamledit.String(value))
		}
	}
	set("newName", ref.Name)
	set("newTag", ref.Tag)
	set("digest", ref.Digest)
	return entry
}
