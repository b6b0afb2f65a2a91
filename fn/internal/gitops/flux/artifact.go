package flux

import (
	"path"
	"strings"

	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file follows an ExternalArtifact back to the source that an ArtifactGenerator copies it from.
// With this generator, ./staging in the artifact apps is a copy of apps/staging in the source fleet:
//
//	sources:
//	- {alias: repo, kind: GitRepository, name: fleet}
//	artifacts:
//	- name: apps
//	  copy: [{from: "@repo/apps/**", to: "@artifact/"}]

const generatorGroup = "source.extensions.fluxcd.io"

// generated is a folder of an artifact that an ArtifactGenerator makes.
type generated struct {
	generator *resource.Resource
	original  location
	// isMixed says that the artifact also has files from another source, or in other places than
	// they have there. A build of the original may then differ from that of the copy.
	isMixed bool
}

// generatedAt returns where a folder of an ExternalArtifact comes from, or nil if no generator copies it.
func generatedAt(folder location, cluster gitops.Cluster) *generated {
	for _, generator := range cluster.Objects(gitops.Kind{Group: generatorGroup, Name: "ArtifactGenerator"}) {
		if !generator.MayBeIn(folder.source.Namespace) {
			continue
		}
		copies := copiesInto(generator, folder.source.Name)
		for _, c := range copies {
			original, isCopied := c.originalOf(folder.path)
			if isCopied && cluster.HasFolder(original.path) {
				return &generated{generator: generator, original: original, isMixed: !c.agreesWithAll(copies)}
			}
		}
	}
	return nil
}

// copying is an entry of an artifact's copy.
type copying struct {
	from location
	// to is the folder in the artifact.
	to string
}

// copiesInto returns the entries with which a generator makes the artifact of a name.
func copiesInto(generator *resource.Resource, name string) []copying {
	var copies []copying
	for _, artifact := range generator.Node.Get("spec").Get("artifacts").Items() {
		if text(artifact, "name") != name {
			continue
		}
		for _, entry := range artifact.Get("copy").Items() {
			alias, from, _ := strings.Cut(strings.TrimSuffix(text(entry, "from"), "**"), "/")
			copies = append(copies, copying{
				from: location{source: sourceReference(sourceWithAlias(generator, alias), generator), path: path.Join("/", from)},
				to:   path.Join("/", strings.TrimPrefix(text(entry, "to"), "@artifact")),
			})
		}
	}
	return copies
}

// sourceWithAlias returns the source of a generator that "@name" stands for, or nil.
func sourceWithAlias(generator *resource.Resource, alias string) *yamledit.Node {
	for _, source := range generator.Node.Get("spec").Get("sources").Items() {
		if "@"+text(source, "alias") == alias {
			return source
		}
	}
	return nil
}

// originalOf returns where a folder of the artifact comes from, if it lies in the entry's destination.
func (c copying) originalOf(folder string) (location, bool) {
	below, ok := cutFolder(path.Join("/", folder), c.to)
	return location{source: c.from.source, path: path.Join(".", c.from.path, below)}, ok
}

// cutFolder returns what follows a folder in a path, if the path lies in it. Both start with a slash.
func cutFolder(name, folder string) (string, bool) {
	// The final slashes keep /app from counting as a folder above /apps.
	return strings.CutPrefix(name+"/", strings.TrimSuffix(folder, "/")+"/")
}

// agreesWithAll reports whether all entries keep the places that their files have relative to each other.
func (c copying) agreesWithAll(copies []copying) bool {
	for _, other := range copies {
		if other.from.source != c.from.source || other.top() != c.top() {
			return false
		}
	}
	return true
}

// top returns the folder of the source that becomes the top of the artifact. If the entry renames a
// folder there is none, and it returns a text that no other entry has.
func (c copying) top() string {
	top, ok := strings.CutSuffix(c.from.path, strings.TrimSuffix(c.to, "/"))
	if !ok {
		return c.from.path + " to " + c.to
	}
	return path.Join("/", top)
}
