//go:build e2e

package corpus

import (
	"regexp"
	"strings"

	"github.com/distribution/reference"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// imageRef is a whole image reference in a scalar.
type imageRef struct {
	node *yaml.Node
	text string
	name reference.Named
}

var (
	imageLine = regexp.MustCompile(`(?m)^[ -]*image: *(\S+)$`)
	imageWord = regexp.MustCompile(`^(?:--[\w-]+=)?([a-z.]+\.[a-z]+/\S+:\S+)$`)
	imageName = regexp.MustCompile(`^(RELATED_IMAGE_\w+|\w+_IMAGE|image)$`)
)

// references is the oracle. It shares nothing with berth's finder and knows no
// kinds: it goes by the names of fields, which is enough for this corpus.
func references(docs []*yaml.Node) []imageRef {
	var refs []imageRef
	add := func(n *yaml.Node, text string) {
		if name, err := reference.ParseNormalizedNamed(text); err == nil {
			refs = append(refs, imageRef{n, text, name})
		}
	}
	var walk func(parent *yaml.Node, key string, n *yaml.Node)
	walk = func(parent *yaml.Node, key string, n *yaml.Node) {
		switch {
		case n.Kind == yaml.MappingNode:
			for i := 0; i < len(n.Content); i += 2 {
				walk(n, n.Content[i].Value, n.Content[i+1])
			}
		case n.Kind == yaml.SequenceNode:
			for _, item := range n.Content {
				walk(parent, key, item)
			}
		case key == "berth.fn/applied":
		case (key == "image" || key == "images" || strings.HasSuffix(key, "Image")) && field(parent, "tag").Value == "",
			(key == "value" || key == "default") && imageName.MatchString(field(parent, "name").Value):
			add(n, n.Value)
		case key == "args" && imageWord.MatchString(n.Value):
			add(n, imageWord.FindStringSubmatch(n.Value)[1])
		default:
			for _, match := range imageLine.FindAllStringSubmatch(n.Value, -1) {
				add(n, strings.Trim(match[1], `"'`))
			}
		}
	}
	for _, doc := range docs {
		if field(doc, "kind").Value != "CustomResourceDefinition" {
			walk(doc, "", doc)
		}
	}
	return refs
}
