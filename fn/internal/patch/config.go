package patch

// This file writes a transformer as the document that configures it:
//
//	apiVersion: builtin
//	kind: PatchTransformer
//	metadata:
//	  name: berth-web-tolerations
//	target: {group: apps, kind: Deployment, name: web}
//	patch: |
//	  - {op: test, path: /spec/template/spec/tolerations, value: null}
//	  - …

import (
	"regexp"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// transformer is a retag if that is set, and otherwise a JSON patch.
type transformer struct {
	retag *retag

	purpose    string
	target     target
	operations []operation
}

// notInName matches the characters that a name must not have, such as the colon in nginx:1.27.
var notInName = regexp.MustCompile(`[^a-z0-9.]+`)

// configs returns the transformers as documents, whose names start with prefix.
func configs(transformers []transformer, prefix string) []*yamledit.Node {
	var documents []*yamledit.Node
	uses := map[string]int{}
	for _, t := range transformers {
		dashed := notInName.ReplaceAllString(strings.ToLower(t.subject()), "-")
		name := prefix + strings.Trim(dashed, "-")
		// kustomize demands that the names differ.
		uses[name]++
		if uses[name] > 1 {
			name += "--" + strconv.Itoa(uses[name])
		}
		documents = append(documents, t.config(name))
	}
	return documents
}

// subject returns what a transformer is named after: nginx:1.27, or web-tolerations.
func (t transformer) subject() string {
	if t.retag == nil {
		return t.target.names[0] + "-" + t.purpose
	}
	reference := withoutDigest(t.retag.from)
	return reference[strings.LastIndexByte(reference, '/')+1:]
}

func (t transformer) config(name string) *yamledit.Node {
	if t.retag != nil {
		return builtin("ImageTagTransformer", name).
			With("imageTag", t.retag.node()).
			With("fieldSpecs", t.retag.fieldSpecsNode())
	}
	return builtin("PatchTransformer", name).
		With("target", t.target.node()).
		With("patch", yamledit.String(formatPatch(t.operations, plainDollars)))
}

// builtin returns the fields that every built-in transformer's config starts with.
func builtin(kind, name string) *yamledit.Node {
	return yamledit.Map(
		textField("apiVersion", "builtin"),
		textField("kind", kind),
		yamledit.Field{Key: "metadata", Value: yamledit.Map(textField("name", name))},
	)
}
