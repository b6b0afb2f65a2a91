package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// kustomize's errors quote literals, patches, values and whole resources, and any of those may be
// a Secret's. So berth repeats none. It tells from the text what went wrong and where, and says
// that in its own words, with paths and line numbers that it has from the files.

// cannotBuild takes an error in berth's own words.
func cannotBuild(err error) error { return fmt.Errorf("kustomize cannot build it: %w", err) }

// trace is a file system that notes what kustomize reads.
type trace struct {
	filesys.FileSystem
	// kustomizations holds the path of each kustomization file, in order, and last that of any file.
	kustomizations []string
	last           string
	// refusal is the error with which berth kept kustomize from a file that exists.
	refusal error
}

func (t *trace) ReadFile(path string) ([]byte, error) {
	data, err := t.FileSystem.ReadFile(path)
	_, isFromDisk := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil && files.IsKustomizationFile(path):
		t.kustomizations, t.last = append(t.kustomizations, path), path
	case err == nil:
		t.last = path
	case !isFromDisk && files.Exists(path) && !files.IsDir(path):
		t.refusal = err
	}
	return data, err
}

// explain words an error of the run that was traced.
func (t *trace) explain(err error) error {
	if t.refusal != nil {
		return cannotBuild(t.refusal)
	}
	kustomization, text := t.innermost(flatten(err.Error()))
	fault, message := faultIn(text)
	if kustomization == "" {
		return cannotBuild(errors.New(message))
	}
	place := files.Relative(kustomization)
	entry := mentionedEntry(kustomization, text)
	if entry != nil {
		place += fmt.Sprintf(", line %d, %s", entry.Node.Line(), entry)
	}
	source := t.last
	if isNameable(entry) {
		place += " (" + entry.Node.Text() + ")"
		source = filepath.Join(filepath.Dir(kustomization), entry.Node.Text())
	} else if entry == nil && fault.inContent && source != kustomization && files.Exists(source) {
		place += ", at " + files.Relative(source)
	}
	if fault.inContent && files.HasManifestExtension(source) && files.Exists(source) && (entry == nil || isNameable(entry)) {
		// berth's parser counts lines from the top of the file, and knows the usual mistakes.
		_, err := files.Read(files.Relative(source))
		if err != nil {
			return cannotBuild(err)
		}
	}
	return cannotBuild(fmt.Errorf("%s: %s", place, message))
}

// explainAbout words an error of kustomize about a resource that it has built.
func explainAbout(id resid.ResId, err error) error {
	_, message := faultIn(flatten(err.Error()))
	return cannotBuild(fmt.Errorf("%s: %s", id, message))
}

var escape = regexp.MustCompile(`\\+[nrt]|\\+`)

// flatten undoes line breaks and quoting, which kustomize applies once more for each component.
func flatten(text string) string {
	text = escape.ReplaceAllStringFunc(text, func(e string) string {
		if strings.HasSuffix(e, `\`) {
			return ""
		}
		return " "
	})
	return strings.Join(strings.Fields(text), " ")
}

// innermost returns the kustomization that failed, and the part of the error that is about it.
// What comes before says that each base on the way is not a file.
func (t *trace) innermost(text string) (kustomization, rest string) {
	if t.kustomizations == nil {
		return "", text
	}
	kustomization, start := t.kustomizations[0], 0
	for _, path := range t.kustomizations {
		for _, step := range []string{"recursed accumulation of path '", "couldn't make target for path '"} {
			i := strings.LastIndex(text, step+flatten(filepath.Dir(path))+"'")
			if i > start {
				kustomization, start = path, i
			}
		}
	}
	return kustomization, text[start:]
}

// mentionedEntry returns the first path, inline text or literal of a kustomization that an error quotes, or nil.
func mentionedEntry(kustomization, text string) *fieldpath.Path {
	dir := filepath.Dir(kustomization)
	for _, entry := range entriesBelow(fieldpath.Root(kustomizationIn(dir))) {
		value, path := flatten(entry.Node.Text()), flatten(filepath.Join(dir, entry.Node.Text()))
		mentions := []string{"from '" + value + "'", `: "` + value + `"]`, path + "'", path + ":"}
		switch {
		case entry.Field() == "literals":
			mentions = []string{"invalid literal source " + value + ", expected"}
		case strings.Contains(value, ": "):
			mentions = append(mentions, value)
		case entry.Field() == "files":
			_, file, _ := strings.Cut(entry.Node.Text(), "=")
			mentions = append(mentions, `source "`+value+`"`, flatten(filepath.Join(dir, file))+"'")
		}
		if value != "" && slices.ContainsFunc(mentions, func(m string) bool { return strings.Contains(text, m) }) {
			return entry
		}
	}
	return nil
}

// loadedFields are those whose strings name a file or hold its content.
var loadedFields = []string{
	"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators", "patches", "patchesStrategicMerge",
	"path", "patch", "literals", "files", "env", "envs", "valuesFile", "additionalValuesFiles",
}

func entriesBelow(at *fieldpath.Path) (entries []*fieldpath.Path) {
	if at.Node.Kind() == yamledit.Scalar && slices.Contains(loadedFields, at.Field()) {
		return []*fieldpath.Path{at}
	}
	children := at.Items()
	for key, value := range at.Node.Fields() {
		if key != "valuesInline" {
			children = append(children, at.Child(key, value))
		}
	}
	for _, child := range children {
		entries = append(entries, entriesBelow(child)...)
	}
	return entries
}

var plainPath = regexp.MustCompile(`^[\w./-]+$`)

// isNameable reports whether an entry is a path and nothing else. One of a secretGenerator
// never is, since it may be a literal in the wrong list.
func isNameable(entry *fieldpath.Path) bool {
	return entry != nil && plainPath.MatchString(entry.Node.Text()) && entry.Field() != "literals" && !strings.HasPrefix(entry.String(), "secretGenerator")
}
