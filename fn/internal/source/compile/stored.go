package compile

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const (
	signature = "# Written by `berth compile`."
	header    = signature + " Do not edit it: change the policy, and compile again.\n" +
		"# If a test below fails the build, the manifests have changed. Compile again.\n"
)

// An author's empty list of transformers must come back when berth's entry goes, but
// a list that berth created must not. A comment in the generated file tells which it is.
const emptyListNote = "# Without this file, the kustomization has transformers:"

var emptyListLine = regexp.MustCompile(`(?m)^` + emptyListNote + ` ?(\S*)`)

// stored is a kustomization and its generated file, as they are on disk.
type stored struct {
	dir           string
	kustomization *files.File
	// generated is nil if there is no such file.
	generated []byte
	// with and without are the kustomization with and without berth's entry.
	with, without *yamledit.Node
}

// Remove returns the files to save to take a folder's generated file out again, with
// its entry in the kustomization. There are none if it is not compiled, and none
// that lie outside root.
func Remove(root, dir string) ([]*files.File, error) {
	s, err := read(dir)
	if err != nil || s.holds(nil) {
		return nil, err
	}
	if err := s.checkWritable(files.Resolve(root)); err != nil {
		return nil, err
	}
	return s.changesFor(nil), nil
}

// NeedsFilesOf reports whether a folder builds at present, but not without the generated files of
// some others.
func NeedsFilesOf(dir string, others []string, options kustomize.Options) bool {
	without := kustomize.Overlay{}
	for _, other := range others {
		s, err := read(other)
		if err != nil {
			continue // Remove reports that, and the file stays.
		}
		overlay, _ := s.overlay(nil)
		maps.Copy(without, overlay)
	}
	build, err := kustomize.Build(dir, options)
	if err != nil {
		return false
	}
	_, errAtPresent := build.Rebuild(nil)
	_, errWithout := build.Rebuild(without)
	return errAtPresent == nil && errWithout != nil
}

func read(dir string) (*stored, error) {
	names := konfig.RecognizedKustomizationFileNames()
	name := names[max(0, slices.IndexFunc(names, func(name string) bool { return files.Exists(filepath.Join(dir, name)) }))]
	f, err := files.Read(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	s := &stored{dir: dir, kustomization: f}
	if s.generated, err = os.ReadFile(s.generatedPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, &files.Error{Path: s.generatedPath(), Err: errors.Unwrap(err)}
	}

	k := s.current()
	list := k.Get("transformers")
	isEntry := func(entry *yamledit.Node) bool { return kustomize.IsGenerated(entry.Text()) }
	others := slices.DeleteFunc(slices.Clone(list.Items()), isEntry)
	s.with, s.without = k.With("transformers", list.WithItems(append(slices.Clip(others), yamledit.String(kustomize.GeneratedFile)))), k
	switch note := emptyListLine.FindSubmatch(s.generated); {
	case len(others) == len(list.Items()):
		return s, nil
	case len(others) > 0 || note != nil && string(note[1]) == "[]":
		s.without = k.With("transformers", list.WithItems(others))
	case note != nil:
		s.without = k.With("transformers", yamledit.NullAs(string(note[1])))
	default:
		s.without = k.With("transformers", nil)
	}
	if slices.IndexFunc(list.Items(), isEntry) == list.Len()-1 {
		s.with = k
	}
	return s, nil
}

func (s *stored) generatedPath() string { return filepath.Join(s.dir, kustomize.GeneratedFile) }

// current returns the kustomization, or nil for an empty file.
func (s *stored) current() *yamledit.Node {
	if len(s.kustomization.Resources) == 0 {
		return nil
	}
	return s.kustomization.Resources[0].Node
}

// isAuthors reports whether a file of the generated one's name is somebody else's.
func (s *stored) isAuthors() bool {
	return s.generated != nil && s.without == s.current() && !bytes.Contains(s.generated, []byte(signature))
}

// content returns the generated file for some transformers, or nil if there are none.
func (s *stored) content(transformers []*yamledit.Node) []byte {
	if len(transformers) == 0 {
		return nil
	}
	text := header
	switch list := s.without.Get("transformers"); {
	case list.Kind() == yamledit.Sequence && list.Len() == 0:
		text += emptyListNote + " []\n"
	case list.Kind() == yamledit.Null && list.Text() == "":
		text += emptyListNote + "\n"
	case list.Kind() == yamledit.Null:
		text += emptyListNote + " " + list.Text() + "\n"
	}
	return append([]byte(text), yamledit.Encode(transformers...)...)
}

// wanted returns the kustomization that goes with a generated file.
func (s *stored) wanted(content []byte) *yamledit.Node {
	if content == nil {
		return s.without
	}
	return s.with
}

// holds reports whether the disk already has a generated file and its entry.
func (s *stored) holds(content []byte) bool {
	return s.wanted(content) == s.current() && s.holdsFile(content)
}

// holdsFile compares values, since git or a formatter may have changed the bytes.
func (s *stored) holdsFile(content []byte) bool {
	if content == nil || s.generated == nil {
		return content == nil && (s.generated == nil || s.isAuthors())
	}
	if bytes.Equal(s.generated, content) {
		return true
	}
	old, oldErr := yamledit.Parse(s.generated)
	next, err := yamledit.Parse(content)
	return oldErr == nil && err == nil && slices.EqualFunc(old.Docs(), next.Docs(), yamledit.Equal)
}

// overlay returns the two files as they would be with a generated file.
func (s *stored) overlay(content []byte) (kustomize.Overlay, error) {
	if wanted := s.wanted(content); s.current() != nil {
		s.kustomization.Replace(s.kustomization.Resources[0], wanted)
		defer s.kustomization.Replace(s.kustomization.Resources[0], s.current())
	}
	text, err := files.Join([]*files.File{s.kustomization})
	return kustomize.Overlay{filepath.Join(files.Resolve(s.dir), kustomize.GeneratedFile): content, files.Resolve(s.kustomization.Path): text}, err
}

// changesFor returns the files to save. If that is cut short, the kustomization
// never lists a file that is missing.
func (s *stored) changesFor(content []byte) []*files.File {
	var changed []*files.File
	if !s.holdsFile(content) {
		changed = append(changed, files.Create(s.generatedPath(), content))
		if content == nil {
			changed[0].Remove()
		}
	}
	if wanted := s.wanted(content); wanted != s.current() {
		s.kustomization.Replace(s.kustomization.Resources[0], wanted)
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
		return &files.Error{Path: s.dir, Err: errors.New("it leads out of the repository, so berth does not write there: copy the folder in, or list it in .krmignore")}
	}
	for _, path := range []string{s.kustomization.Path, s.generatedPath()} {
		if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
			return &files.Error{Path: path, Err: errors.New("it is a symbolic link, which berth does not write through: replace it with a file")}
		}
	}
	return nil
}
