package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file words the errors of kustomize.
//
// Those errors quote literals, patches, values and whole resources, and any of these may belong to a
// Secret. So berth never repeats kustomize's text. It works out from the text what went wrong
// (faults.go) and where, and says that with paths and line numbers from the files. For example:
//
//	app/kustomization.yaml, line 3, resources[1] (web.yaml): there is no such file or folder: …

// cannotBuild wraps an error that berth has worded itself. It must not be given an error of kustomize.
func cannotBuild(err error) *problem.Error {
	inFile, ok := errors.AsType[*files.Error](err)
	if !ok {
		return problem.Errorf("kustomize cannot build it: %w", err)
	}
	return problem.Errorf("kustomize cannot build it: %s: %w", inFile.Path, inFile.Err).InFile(inFile.Path)
}

// trace is a file system that notes what kustomize reads, so that explain can locate an error.
type trace struct {
	filesys.FileSystem
	reader *reader
	// kustomizations holds the path of each kustomization file that was read, in order.
	kustomizations []string
	// read holds the path of every file that was read, in order.
	read []string
	// refusal is the error with which berth kept kustomize from a file that exists.
	refusal error
}

func (t *trace) ReadFile(path string) ([]byte, error) {
	data, err := t.FileSystem.ReadFile(path)
	_, isFromDisk := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil && files.IsKustomizationFile(path):
		t.kustomizations = append(t.kustomizations, path)
		t.read = append(t.read, path)
	case err == nil:
		t.read = append(t.read, path)
	case !isFromDisk && files.Exists(path) && !files.IsDir(path):
		t.refusal = err
	}
	return data, err
}

// explain words an error of the run that was traced.
func (t *trace) explain(err error) error {
	if unprintable, ok := errors.AsType[printError](err); ok {
		d := diagnose(flatten(err.Error()))
		d.why = problem.Errorf("%s: %v", unprintable.id, d.why)
		return cannotBuild(cmp.Or(t.culprit(d, unprintable.id.String()), error(d.why)))
	}
	if t.refusal != nil {
		return cannotBuild(t.refusal)
	}
	kustomization, text := t.innermost(flatten(err.Error()))
	d := diagnose(text)
	if kustomization == "" {
		return cannotBuild(d.why)
	}
	place := files.Relative(kustomization)
	// source is the file that kustomize was reading when it failed, as far as that is known.
	source := t.read[len(t.read)-1]
	entry := t.mentionedEntry(kustomization, text)
	line := 0
	if entry != nil {
		line = entry.Node.Line()
		place += fmt.Sprintf(", line %d, %s", line, entry)
	}
	isInAnotherFile := entry == nil && d.inContent && source != kustomization
	if isNameable(entry) {
		place += " (" + entry.Node.Text() + ")"
		source = filepath.Join(filepath.Dir(kustomization), entry.Node.Text())
	} else if isInAnotherFile && files.Exists(source) {
		place += ", at " + files.Relative(source)
	}
	knowsSource := entry == nil || isNameable(entry)
	if d.inContent && knowsSource && files.HasManifestExtension(source) && files.Exists(source) {
		// berth's parser counts lines from the top of the file, and knows the usual mistakes.
		_, err := files.Read(files.Relative(source))
		if err != nil {
			return cannotBuild(err)
		}
	}
	if entry == nil {
		if culprit := t.culprit(d, strings.Join(d.names, " ")); culprit != nil {
			return cannotBuild(culprit)
		}
	}
	return cannotBuild(problem.Errorf("%s: %v", place, d.why)).InFile(files.Relative(kustomization)).OnLine(line)
}

// escape matches what quoting makes of a line break, a tab or a quote's backslash, such as `\\n`.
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
// kustomize tries each base as a file first, so its error starts with one failure for each base on
// the way. The kustomization is "" if kustomize has read none.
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
func (t *trace) mentionedEntry(kustomization, text string) *fieldpath.Path {
	dir := filepath.Dir(kustomization)
	for _, entry := range entriesBelow(fieldpath.Root(t.reader.kustomizationIn(dir))) {
		if isMentioned(entry, dir, text) {
			return entry
		}
	}
	return nil
}

// isMentioned reports whether a flattened error quotes an entry of the kustomization in dir, in one
// of the forms that kustomize uses for such an entry.
func isMentioned(entry *fieldpath.Path, dir, text string) bool {
	value := flatten(entry.Node.Text())
	if value == "" {
		return false
	}
	path := flatten(filepath.Join(dir, entry.Node.Text()))
	mentions := []string{"from '" + value + "'", `: "` + value + `"]`, path + "'", path + ":"}
	isInlineYAML := strings.Contains(value, ": ")
	switch {
	case entry.Field() == "literals":
		mentions = []string{"invalid literal source " + value + ", expected"}
	case isInlineYAML:
		mentions = append(mentions, value)
	case entry.Field() == "files":
		_, file, _ := strings.Cut(entry.Node.Text(), "=")
		mentions = append(mentions, `source "`+value+`"`, flatten(filepath.Join(dir, file))+"'")
	}
	return slices.ContainsFunc(mentions, func(m string) bool { return strings.Contains(text, m) })
}

// loadedFields are those whose strings name a file or hold its content.
var loadedFields = []string{
	"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators", "patches", "patchesStrategicMerge",
	"path", "patch", "literals", "files", "env", "envs", "valuesFile", "additionalValuesFiles",
}

// entriesBelow returns the strings of all loadedFields in and below a place. It skips "valuesInline",
// whose keys are those of a chart.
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

// plainPath matches a path without unusual characters, such as ../base/web.yaml.
var plainPath = regexp.MustCompile(`^[\w./-]+$`)

// isNameable reports whether an entry is safe to print, because it is a path and nothing else. An entry
// of a "secretGenerator" is never safe, since it may be a literal in the wrong list.
func isNameable(entry *fieldpath.Path) bool {
	return entry != nil && plainPath.MatchString(entry.Node.Text()) && entry.Field() != "literals" && !strings.HasPrefix(entry.String(), "secretGenerator")
}
