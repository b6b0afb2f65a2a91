package generated

// Compiling a folder changes two files: it writes the generated file, and lists that as the last
// of the kustomization's transformers. This file reads and changes the two together, in such a way
// that removing the generated file gives the kustomization back to the byte.
//
// Throughout, the entry is the item "berth.gen.yaml" in "transformers". A parameter named content is
// the text of a generated file, or nil for having no such file.

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// When the entry is removed, an empty "transformers" field that the author wrote must come back, and
// a field that berth created must go. So in the first case the generated file has this comment,
// followed by the author's spelling of the empty value.
const emptyListNote = "# Without this file, the kustomization has transformers:"

// noFile is the content that stands for having no generated file.
var noFile []byte

// emptyListLine matches that comment, and captures the spelling, such as `[]`, `null` or nothing.
var emptyListLine = regexp.MustCompile(`(?m)^` + emptyListNote + ` ?(\S*)`)

// stored is a kustomization and its generated file, as they are on disk.
type stored struct {
	dir           string
	kustomization *files.File
	// generated is nil if there is no such file.
	generated []byte
	// isShown says that a deployer would apply that file as a manifest, since it lacks a comment of the header.
	isShown bool

	// withEntry and withoutEntry are the kustomization with and without berth's entry. If either
	// needs no change, it is the same pointer as current returns, so == tells which the disk has.
	withEntry, withoutEntry *yamledit.Node
}

func readStored(dir string) (*stored, error) {
	f, err := files.Read(files.KustomizationIn(dir))
	if err != nil {
		return nil, err
	}
	s := &stored{dir: dir, kustomization: f}
	s.generated, err = os.ReadFile(s.generatedPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, &files.Error{Path: s.generatedPath(), Err: errors.Unwrap(err)}
	}
	s.withEntry = addEntry(s.current())
	s.withoutEntry = removeEntry(s.current(), s.generated)
	return s, nil
}

// transformersField returns the name of "transformers" as a kustomization spells it. An entry under a
// second spelling would make kustomize drop one of the two lists.
func transformersField(k *yamledit.Node) string { return kustomize.WrittenName(k, "transformers") }

// otherEntries returns the entries of a list of transformers, apart from berth's.
func otherEntries(list *yamledit.Node) []*yamledit.Node {
	return slices.DeleteFunc(slices.Clone(list.Items()), isGeneratedEntry)
}

func isGeneratedEntry(entry *yamledit.Node) bool { return kustomize.IsGenerated(entry.Text()) }

// addEntry returns a kustomization that lists the generated file once, as its last transformer.
func addEntry(k *yamledit.Node) *yamledit.Node {
	field := transformersField(k)
	list := k.Get(field)
	index := slices.IndexFunc(list.Items(), isGeneratedEntry)
	if index >= 0 && index == list.Len()-1 {
		return k
	}
	entries := append(otherEntries(list), yamledit.String(kustomize.GeneratedFile))
	return k.With(field, list.WithItems(entries))
}

// removeEntry returns a kustomization as it was before it listed a generated file.
func removeEntry(k *yamledit.Node, generated []byte) *yamledit.Node {
	field := transformersField(k)
	list := k.Get(field)
	others := otherEntries(list)
	if len(others) == len(list.Items()) {
		return k
	}
	if len(others) > 0 {
		return k.With(field, list.WithItems(others))
	}
	note := emptyListLine.FindSubmatch(generated)
	if note == nil {
		return k.With(field, nil)
	}
	spelling := string(note[1])
	if spelling == "[]" {
		return k.With(field, list.WithItems(others))
	}
	return k.With(field, yamledit.NullAs(spelling))
}

func (s *stored) generatedPath() string { return filepath.Join(s.dir, kustomize.GeneratedFile) }

// current returns the kustomization, or nil for an empty file.
func (s *stored) current() *yamledit.Node {
	if len(s.kustomization.Resources) == 0 {
		return nil
	}
	return s.kustomization.Resources[0].Node
}

// listsGenerated reports whether the kustomization has berth's entry where it belongs.
func (s *stored) listsGenerated() bool { return s.current() == s.withEntry }

// isForeign reports whether the folder has a file with the generated file's name that berth did not write.
func (s *stored) isForeign() bool {
	isListed := s.current() != s.withoutEntry
	return s.generated != nil && !isListed && !bytes.Contains(s.generated, []byte(signature))
}

// kustomizationFor returns the kustomization that goes with a generated file.
func (s *stored) kustomizationFor(content []byte) *yamledit.Node {
	if content == nil {
		return s.withoutEntry
	}
	return s.withEntry
}

// hasFileAndEntry reports whether the disk already has a generated file and its entry. For noFile, it
// reports whether the disk has neither.
func (s *stored) hasFileAndEntry(content []byte) bool {
	return s.kustomizationFor(content) == s.current() && s.hasFile(content)
}

// hasFile reports whether the disk already has a generated file. It compares the YAML values, since git
// or a formatter may have changed the bytes.
func (s *stored) hasFile(content []byte) bool {
	if content == nil {
		return s.generated == nil || s.isForeign()
	}
	if bytes.Equal(s.generated, content) {
		return true
	}
	return s.generated != nil && !s.isShown && slices.EqualFunc(transformersOf(s.generated), transformersOf(content), yamledit.Equal)
}

// loses reports whether the generated file on disk has a transformer that a new one lacks.
func (s *stored) loses(content []byte) bool {
	wanted := transformersOf(content)
	for _, old := range slices.Concat(sidesOf(s.generated)...) {
		if !slices.ContainsFunc(wanted, func(other *yamledit.Node) bool { return isSameTransformer(old, other) }) {
			return true
		}
	}
	return false
}

// overlay returns the two files as they would be with a generated file, or nothing if the disk
// already has them so.
func (s *stored) overlay(content []byte) (kustomize.Overlay, error) {
	if s.hasFileAndEntry(content) {
		return nil, nil
	}
	s.setKustomization(s.kustomizationFor(content))
	text, err := files.Join([]*files.File{s.kustomization})
	s.setKustomization(s.current()) // The file was changed only to print it.
	return kustomize.Overlay{
		filepath.Join(files.Resolve(s.dir), kustomize.GeneratedFile): content,
		files.Resolve(s.kustomization.Path):                          text,
	}, err
}

// setKustomization sets what saving or printing the kustomization's file gives.
func (s *stored) setKustomization(k *yamledit.Node) {
	if s.current() != nil {
		s.kustomization.Replace(s.kustomization.Resources[0], k)
	}
}

// prepareSave returns the files to save, and gives s.kustomization its new content. The files are in such
// an order that, if saving is cut short, the kustomization never lists a file that is missing.
func (s *stored) prepareSave(content []byte) []*files.File {
	var changed []*files.File
	if !s.hasFile(content) {
		generated := files.Create(s.generatedPath(), content)
		if content == nil {
			generated.Remove()
		}
		changed = append(changed, generated)
	}
	k := s.kustomizationFor(content)
	if k != s.current() {
		s.setKustomization(k)
		changed = append(changed, s.kustomization)
	}
	if content == nil {
		slices.Reverse(changed)
	}
	return changed
}

// checkWritable returns an error if saving would change somebody else's file.
func (s *stored) checkWritable(root string) error {
	if !files.IsWithin(files.Resolve(s.dir), root) {
		outside := problem.Errorf("it leads out of the repository, so berth does not write there").Fix("copy the folder in, or list it in .krmignore")
		return &files.Error{Path: s.dir, Err: outside}
	}
	for _, path := range []string{s.kustomization.Path, s.generatedPath()} {
		info, err := os.Lstat(path)
		if err == nil && !info.Mode().IsRegular() {
			link := problem.Errorf("it is a symbolic link, which berth does not write through").Fix("replace it with a file")
			return &files.Error{Path: path, Err: link}
		}
	}
	return nil
}
