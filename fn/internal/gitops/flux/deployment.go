package flux

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Deployment returns how Flux builds the path of a Kustomization. source may be nil. root is the
// top folder of the repository, as files.Resolve returns it.
func Deployment(kustomization, source *resource.Resource, root string) *kustomize.Deployment {
	spec := kustomization.Node.Get("spec")
	artifact := filterOf(source, root)
	d := &kustomize.Deployment{
		Object:        kustomization,
		Tool:          "Flux",
		Edit:          func(k *kustomize.Kustomization) { edit(k, spec) },
		Scan:          artifact.scan,
		ScanRemedy:    "Flux takes every YAML file here unless " + sourceIgnore + " lists it",
		Omits:         artifact.omits,
		Filter:        artifact.String(),
		Root:          root,
		AcceptsEmpty:  true,
		ExtendsSchema: true,
		Override:      func(at *fieldpath.Path) string { return overriddenBy(spec, at) },
		Force:         spec.Get("force").Text() == "true",
		Check:         func(file *yamledit.Node) []*problem.Error { return checkImages(kustomization, file) },
		BuildMetadata: func(file *yamledit.Node) *problem.Error { return setsBuildMetadata(kustomization, file) },
	}
	for _, field := range removedFields {
		if spec.Get(field).Len() > 0 {
			d.Unknown = problem.Errorf("%s has spec.%s, which Flux has removed", kustomization, field).Fix("move its entries to spec.patches")
		}
	}
	return d
}

// edit adds the settings of a Kustomization's spec to the kustomization at its path.
func edit(k *kustomize.Kustomization, spec *yamledit.Node) {
	k.Set("namePrefix", spec.Get("namePrefix"))
	k.Set("nameSuffix", spec.Get("nameSuffix"))
	k.Add("patches", spec.Get("patches").Items()...)

	components := spec.Get("components").Items()
	if spec.Get("ignoreMissingComponents").Text() == "true" {
		components = k.Existing(components)
	}
	k.Add("components", components...)
	k.Set("namespace", spec.Get("targetNamespace"))

	images := k.Entries("images")
	for _, entry := range spec.Get("images").Items() {
		images = withImage(images, entry)
	}
	k.SetEntries("images", images)
}

// withImage adds an entry to a kustomization's images, or merges it into the one of the same name.
// A tag and a digest are replaced together, if either is given.
func withImage(images []*yamledit.Node, entry *yamledit.Node) []*yamledit.Node {
	images = slices.Clone(images)
	i := slices.IndexFunc(images, func(old *yamledit.Node) bool { return fieldpath.NameOf(old) == fieldpath.NameOf(entry) })
	if i < 0 {
		return append(images, entry)
	}
	if entry.Get("newName") != nil {
		images[i] = images[i].With("newName", entry.Get("newName"))
	}
	if text(entry, "newTag") != "" || text(entry, "digest") != "" {
		images[i] = images[i].With("newTag", entry.Get("newTag")).With("digest", entry.Get("digest"))
	}
	return images
}

// checkImages warns of the images for which Flux's version matters. Up to 2.8, an entry of
// spec.images replaces that of the same name in the kustomization, and is not merged into it.
// file is the kustomization at the object's path.
func checkImages(kustomization *resource.Resource, file *yamledit.Node) []*problem.Error {
	var warnings []*problem.Error
	for _, entry := range kustomization.Node.Get("spec").Get("images").Items() {
		merged := withImage(file.Get("images").Items(), entry)
		if slices.ContainsFunc(merged, func(image *yamledit.Node) bool { return yamledit.Equal(image, entry) }) {
			continue // Merging and replacing come to the same.
		}
		warning := problem.Errorf("both the kustomization and %s set the image %q, which Flux up to 2.8 does not merge, so it deploys another image than berth pins", kustomization, fieldpath.NameOf(entry))
		warnings = append(warnings, warning.Fix("set both its name and its tag in the Flux Kustomization"))
	}
	return warnings
}

// overriddenBy returns "commonMetadata" if a place is a label or an annotation that Flux sets from
// spec.commonMetadata after the build, and otherwise "".
func overriddenBy(spec *yamledit.Node, at *fieldpath.Path) string {
	common := spec.Get("commonMetadata")
	if common == nil || at.Parent() == nil {
		return ""
	}
	// For the place metadata.labels.app, field is labels.
	field, isMetadata := strings.CutPrefix(at.Parent().String(), "metadata.")
	if isMetadata && common.Get(field).Get(at.Field()) != nil {
		return "commonMetadata"
	}
	return ""
}
