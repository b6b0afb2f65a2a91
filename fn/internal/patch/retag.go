package patch

import (
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// retag is an ImageTagTransformer that replaces one exact reference.
//
// It has no target. It reaches the image of each element of any list named
// containers or initContainers, and the fields that its fieldSpecs name.
type retag struct {
	from, to string
	// anyDigest says that it also replaces the reference if that has a digest.
	anyDigest bool
	specs     []fieldSpec
}

// canRetag reports whether a retag can turn one text into another. It cannot just
// remove a tag or a digest.
func canRetag(from, to string) bool {
	oldRef, err := imageref.Parse(from)
	if err != nil {
		return false
	}
	newRef, err := imageref.Parse(to)
	if err != nil {
		return false
	}
	return isOnlyName(oldRef) || !isOnlyName(newRef)
}

func isOnlyName(ref imageref.Ref) bool { return ref.Tag == "" && ref.Digest == "" }

// reaches also counts image volumes, which a kustomization's images field reaches.
func (t retag) reaches(f imageField) bool {
	isOfVolume := strings.HasSuffix(f.spec.path, "volumes/image/reference")
	return f.isContainerImage() || isOfVolume || slices.Contains(t.specs, f.spec)
}

// node returns the retag as an entry of a kustomization's images, such as
// {name: 'nginx:1\.27$', newTag: "1.27", digest: sha256:…}.
func (t retag) node() *yamledit.Node {
	name := exactly(t.from)
	if t.anyDigest {
		name = regexp.QuoteMeta(t.from) + "(@.*)?$" // Any digest may follow, or none.
	}
	ref := imageref.Split(t.to)
	newName := ref.Name
	if newName == imageref.Split(t.from).Name {
		newName = ""
	}
	return yamledit.Map(
		textField("name", name),
		textField("newName", newName),
		textField("newTag", ref.Tag),
		textField("digest", ref.Digest),
	)
}

// fieldSpecsNode returns the transformer's fieldSpecs, or nil if it needs none.
func (t retag) fieldSpecsNode() *yamledit.Node {
	if len(t.specs) == 0 {
		return nil
	}
	var specs []*yamledit.Node
	for _, spec := range t.specs {
		specs = append(specs, yamledit.Map(textField("kind", spec.kind), textField("path", spec.path)))
	}
	return yamledit.List(specs...)
}

// exactly returns the name that matches one reference. kustomize lets any tag and digest follow
// a name, unless that ends in $.
func exactly(reference string) string { return regexp.QuoteMeta(reference) + "$" }

// Replaced returns the reference that one of the Transformers replaces, or "" if it is a patch.
func Replaced(transformer *yamledit.Node) string {
	name := transformer.Get("imageTag").Get("name").Text()
	reference := strings.NewReplacer(`\`, "", "$", "").Replace(name)
	if name != exactly(reference) {
		return ""
	}
	return reference
}
