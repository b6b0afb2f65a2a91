package workspace

// kustomize and Helm do not say where a value comes from. This file searches for it, so what it
// finds is only fit to guide a reader.

import (
	"cmp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// whereTagIsSet returns the line that gives a result's image its tag, if the resource's own field
// does not. That is a line of a kustomization, of a patch, or of the values of a release.
func whereTagIsSet(r report.Result, customizations []*resource.Resource) report.Position {
	for word := range imageref.Words(cmp.Or(r.ValueInChart, r.ValueFromElsewhere())) {
		image := imageref.Split(word.Text)
		if image.Tag == "" {
			continue
		}
		for _, doc := range customizations {
			if found := findTag(doc.Document, image); found != nil {
				return report.Position{File: doc.File, Line: found.Line()}
			}
		}
		if found := findTag(r.Resource.Document.Get("spec").Get("values"), image); found != nil {
			return report.Position{File: r.Resource.File, Line: found.Line()}
		}
	}
	return report.Position{}
}

// findTag returns the first value in a tree that holds an image with its tag, or that is its tag
// alone, as in {name: nginx, newTag: "1.27"}. It returns nil if there is none.
func findTag(tree *yamledit.Node, image imageref.Ref) *yamledit.Node {
	return tree.First(func(n *yamledit.Node) *yamledit.Node {
		for word := range imageref.Words(n.Text()) {
			if other := imageref.Split(word.Text); other.Name == image.Name && other.Tag == image.Tag {
				return n
			}
		}
		return tagFor(n, image)
	})
}

// tagFor returns the tag in a map, if that is the image's and the map names no other image.
func tagFor(n *yamledit.Node, image imageref.Ref) *yamledit.Node {
	tag := cmp.Or(n.Get("newTag"), n.Get("tag"))
	// Some charts have no value for a digest, so their users put it behind the tag.
	text, _, _ := strings.Cut(tag.Text(), "@")
	name := cmp.Or(n.Get("newName"), n.Get("repository"), n.Get("name")).Text()
	isNamed := name == "" || strings.HasSuffix("/"+image.Name, "/"+name)
	if text != image.Tag || !isNamed {
		return nil
	}
	return tag
}

// generatorOf returns the line of the entry that generates a ConfigMap or a Secret. r may be nil.
func generatorOf(r *resource.Resource, customizations []*resource.Resource) report.Position {
	if r == nil {
		return report.Position{}
	}
	field := map[string]string{"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"}[r.Kind]
	for _, doc := range customizations {
		for _, entry := range doc.Document.Get(field).Items() {
			if slices.Contains(r.Names(), entry.Get("name").Text()) {
				return report.Position{File: doc.File, Line: entry.Line()}
			}
		}
	}
	return report.Position{}
}
