package files

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// A folder may hold YAML and JSON files that are no manifests, such as a CI workflow or a chart's values.
// This file sorts what is found there into four groups:
//
//	a manifest                        is read
//	a template of a manifest          is listed in Reader.Templates
//	a manifest with a mistake in it   is an error
//	anything else                     is skipped silently

// SkipRendering keeps Argo CD from applying a file that has it anywhere. Unlike kustomize and kpt, Argo CD
// applies a folder's local config too.
const SkipRendering = "+argocd:skip-file-rendering"

var (
	// topLevelKey matches the start of a line such as `apiVersion: v1`.
	topLevelKey = regexp.MustCompile(`(?m)^["']?apiVersion["']?\s*:`)
	// kindKey matches `kind:` and `"kind" :`, also with the quotes and colons of a word processor.
	kindKey = regexp.MustCompile(`\bkind["'”’]?[\s\p{Zs}]*[:：]`)
	// helmAction matches the start of an action that only a chart would have, such as `{{ .Values`.
	helmAction = regexp.MustCompile(`\{\{-? *(\.Values|\.Release|\.Chart|include |toYaml )`)
	// actionLine matches a line with nothing but a template's action, such as `{{ end }}` or `{% endif %}`.
	actionLine = regexp.MustCompile(`(?m)^[ \t]*(\{\{.*\}\}|\{%.*%\})[ \t\r]*$`)
	// action matches one action anywhere, such as `{{ .Name }}`.
	action = regexp.MustCompile(`\{\{.*?\}\}`)
)

// AddFound reads a file that was found in a folder. Unlike one that the user
// named, it may be anything, so it is an error only if it looks like a manifest.
func (r *Reader) AddFound(path string) {
	data, err := readAll(path)
	if err != nil {
		r.addError(err)
		return
	}
	r.AddText(path, data)
}

// AddText is AddFound for a file that has been read.
func (r *Reader) AddText(path string, data []byte) {
	f, err := parse(path, path, data)
	if err != nil {
		f = FindConflict(path, data).SideOfAdmission()
	}
	if f == nil {
		r.addUnparsed(path, data, err)
		return
	}
	var manifests []*resource.Resource
	for _, doc := range f.Resources {
		if isManifest(doc) {
			manifests = append(manifests, doc)
			continue
		}
		if err := garbledManifest(doc.Node); err != nil {
			r.addError(failure(path, err))
		}
	}
	f.Resources = manifests
	if slices.ContainsFunc(manifests, hasTemplatedField) && helmAction.MatchString(yamledit.ToUTF8(data)) {
		r.Templates = append(r.Templates, path)
	} else if len(manifests) > 0 {
		r.Files = append(r.Files, f)
	}
}

// addUnparsed handles a file that does not parse. If it looks like a manifest, it is either a template
// or an error. Otherwise it is skipped.
func (r *Reader) addUnparsed(path string, data []byte, err error) {
	text := []byte(yamledit.ToUTF8(data))
	if !looksLikeManifest(text) {
		return
	}
	if isUnparsableTemplate(text) {
		r.Templates = append(r.Templates, path)
		return
	}
	r.addError(err)
}

// garbledManifest returns an error if a document that is no resource was clearly
// meant to be one, such as one copied from a diff with a + before each line.
func garbledManifest(doc *yamledit.Node) error {
	text := doc.Text()
	if strings.HasPrefix(text, "apiVersion") && strings.Contains(text, "kind") {
		return problem.Errorf("line %d: the document looks like a manifest, but is one string", doc.Line()).
			Fix("follow each key with a plain colon and a space").OnLine(doc.Line())
	}
	// This maps each key, in lower case and without stray characters around it, to the key as written.
	written := map[string]string{}
	isStray := func(r rune) bool { return !unicode.IsLetter(r) }
	for key := range doc.Fields() {
		written[strings.ToLower(strings.TrimFunc(key, isStray))] = key
	}
	if written["apiversion"] == "" || written["kind"] == "" || written["metadata"] == "" {
		return nil
	}
	return problem.Errorf("line %d: the document looks like a manifest, but its keys are %q, %q and %q",
		doc.Line(), written["apiversion"], written["kind"], written["metadata"]).
		Fix("write apiVersion, kind and metadata, each with a value").OnLine(doc.Line())
}

// isManifest reports whether a document is a resource, or one that only lacks its apiVersion or its kind.
func isManifest(r *resource.Resource) bool {
	n := r.Node
	switch {
	case r.Kind == resource.ListKind:
		return len(n.Get("items").Items()) > 0 // A ResourceList without items is what berth's flag --results writes.
	case n.Kind() == yamledit.Sequence:
		return slices.ContainsFunc(n.Items(), func(item *yamledit.Node) bool { return resource.New(item).IsKRM() })
	default:
		hasPartOfType := r.APIVersion != "" || r.Kind != ""
		return r.IsKRM() || (hasPartOfType && n.Get("metadata") != nil)
	}
}

// looksLikeManifest is isManifest for text that does not parse.
func looksLikeManifest(text []byte) bool {
	text = bytes.ReplaceAll(text, []byte{0}, nil) // Without its zero bytes, UTF-32 shows its keys.
	if topLevelKey.Match(text) {
		return true
	}
	return kindKey.Match(text) && bytes.Contains(text, []byte("apiVersion"))
}

// isUnparsableTemplate reports whether text fails to parse because of template actions such as {{ if x }}.
// An action that only a chart would have settles that. Any other does not, since an alerting rule may
// hold {{ $labels.pod }} and be broken elsewhere. So the text is parsed again without its actions.
func isUnparsableTemplate(text []byte) bool {
	bare := action.ReplaceAll(actionLine.ReplaceAll(text, nil), []byte("x"))
	if bytes.Equal(bare, text) {
		return false
	}
	_, err := Parse("", bare)
	return err == nil || helmAction.Match(text)
}

// hasTemplatedField reports whether a resource that parses is still a Helm template, because its name or its
// pod template has an action. A ConfigMap is exempt from the second test, since it may hold a template
// as data.
func hasTemplatedField(r *resource.Resource) bool {
	name := r.Node.Get("metadata").Get("name")
	isMap := name.Len() > 0 // An unquoted {{ x }} parses as a map.
	if isMap || strings.Contains(r.Name, "{{") {
		return true
	}
	return r.Kind != "ConfigMap" && helmAction.MatchString(r.Node.Get("spec").Get("template").JSON())
}
