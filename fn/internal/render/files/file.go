// Package files reads manifests from disk, and writes them back so that only
// the edited lines change and no file is ever left half written.
package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// File is a stream of YAML or JSON documents. It keeps the documents as they were read beside their
// present content, so that saving it changes only the edited lines.
type File struct {
	// Path is empty for a stream that cannot be written back.
	Path string
	// Resources are the documents to work on, as they were read and in their order. Some documents
	// may be left out, such as those that are no manifests.
	Resources []*resource.Resource

	// data is the content as it was read, or nil if the file does not exist yet.
	data []byte
	// streams hold the text. There is one, unless the file comes from Concat.
	streams []*yamledit.Stream
	// original holds all documents as they were read, and docs[i] is the present content of original[i].
	original, docs []*yamledit.Node

	// created is the content that was given to Create.
	created []byte
	// removed says that saving is to delete the file.
	removed bool
}

// IsForCluster reports whether the file has a resource that a cluster would take.
func (f *File) IsForCluster() bool {
	return slices.ContainsFunc(f.Resources, func(r *resource.Resource) bool { return r.IsKRM() && !r.IsLocal() })
}

// helmSource matches the comment that Helm puts before each resource, such as "# Source: shop/templates/web.yaml".
var helmSource = regexp.MustCompile(`(?m)^# Source: \S+/(templates|crds)/`)

// IsHelmOutput reports whether the file is as `helm template` prints it.
func (f *File) IsHelmOutput() bool { return helmSource.MatchString(yamledit.ToUTF8(f.data)) }

// Error says why a file cannot be read or written.
type Error struct {
	Path string
	Err  error
}

func (e *Error) Error() string { return e.Path + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// failure wraps err so that its message has the path once, as the user gave it.
func failure(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return &Error{Path: path, Err: err}
}

// Parse reads a stream that has no file. name stands for it in errors.
func Parse(name string, data []byte) (*File, error) { return parse("", name, data) }

// Read reads a file.
func Read(path string) (*File, error) {
	data, err := readAll(path)
	if err != nil {
		return nil, err
	}
	return parse(path, path, data)
}

// New returns a file that does not exist yet, and will hold some lines of comment and one document.
func New(path, comment string, doc *yamledit.Node) (*File, error) {
	f, err := parse(path, path, append([]byte(comment), yamledit.Encode(doc)...))
	if err != nil {
		return nil, err
	}
	f.data = nil // Nothing was read from disk.
	return f, nil
}

// Create returns a file that saving will fill with data, which need not be YAML.
// It replaces any file of that name, and saving makes the folders that are missing.
func Create(path string, data []byte) *File {
	return &File{Path: path, created: append([]byte{}, data...)}
}

// isFromCreate reports whether the file comes from Create, and so was never read or parsed.
func (f *File) isFromCreate() bool { return f.created != nil }

// Remove makes saving delete the file. To delete one that was not read, call it on
// the result of Create.
func (f *File) Remove() { f.removed = true }

// readAll reads at most one byte more than yamledit.MaxInput, which is enough for the parser to refuse
// a file that is too large.
func readAll(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, failure(path, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, yamledit.MaxInput+1))
	if err != nil {
		return nil, failure(path, err)
	}
	return data, nil
}

// parse reads a stream. path is empty if the stream has no file, and name stands for it in errors.
func parse(path, name string, data []byte) (*File, error) {
	stream, err := yamledit.Parse(data)
	if err != nil {
		if conflict := FindConflict(name, data); conflict != nil {
			return nil, conflict.failure(problem.Errorf("it has a merge conflict").Fix("resolve that"))
		}
		return nil, failure(name, explainSyntax(data, err))
	}
	if err := stream.CheckLookalikes(); err != nil {
		return nil, failure(name, err)
	}
	f := &File{Path: path, data: data, streams: []*yamledit.Stream{stream}, original: stream.Docs(), docs: slices.Clone(stream.Docs())}
	for i, doc := range f.docs {
		r := resource.New(doc)
		if path != "" {
			r.Origin = resource.Origin{File: path, Index: i, Document: doc}
		}
		f.Resources = append(f.Resources, r)
	}
	return f, nil
}

// Concat joins some files into one stream, with a separator between each two. The result has no path.
// It parses nothing, and does not change the parts, so they can be used again.
func Concat(parts []*File) *File {
	f := new(File)
	for _, part := range parts {
		f.streams = append(f.streams, part.streams...)
		f.original = append(f.original, part.original...)
	}
	f.docs = slices.Clone(f.original)
	for _, doc := range f.docs {
		f.Resources = append(f.Resources, resource.New(doc))
	}
	return f
}

// Nodes returns the present content of the file's documents.
func (f *File) Nodes() []*yamledit.Node { return f.docs }

// Changed reports whether any of the file's documents has new content.
func (f *File) Changed() bool { return !slices.EqualFunc(f.docs, f.original, yamledit.Equal) }

// Current returns the file's Resources with their present content.
func (f *File) Current() []*resource.Resource {
	current := slices.Clone(f.Resources)
	doc := 0
	for i, r := range current {
		doc = f.indexFrom(doc, r)
		current[i] = r.As(f.docs[doc])
		doc++
	}
	return current
}

// Update takes one node for each of the file's Resources as its new content, and
// returns the nodes that are left.
func (f *File) Update(nodes []*yamledit.Node) (rest []*yamledit.Node) {
	doc := 0
	for i, r := range f.Resources {
		doc = f.indexFrom(doc, r)
		f.docs[doc] = nodes[i]
		doc++
	}
	return nodes[len(f.Resources):]
}

// indexFrom returns the index of a resource's document, which is start or later. Resources are in the
// order of the documents, so a caller that goes through them in order always finds the next one.
func (f *File) indexFrom(start int, r *resource.Resource) int {
	for f.original[start] != r.Node {
		start++
	}
	return start
}

// Replace gives new content to one of the file's Resources, if it has it.
func (f *File) Replace(r *resource.Resource, node *yamledit.Node) {
	i := slices.Index(f.original, r.Node)
	if i >= 0 {
		f.docs[i] = node
	}
}

// render returns the file's present text.
func (f *File) render() ([]byte, error) {
	if f.isFromCreate() {
		return f.created, nil
	}
	var texts [][]byte
	rest := f.docs
	for _, stream := range f.streams {
		count := len(stream.Docs())
		text, err := stream.Render(rest[:count])
		if err != nil {
			return nil, failure(f.Path, err)
		}
		texts = append(texts, text)
		rest = rest[count:]
	}
	if len(texts) == 1 {
		return texts[0], nil // This saves a copy of a large file.
	}
	return bytes.Join(texts, []byte(Separator)), nil
}

// FirstChangedLine returns the first line of the file on disk that saving would change. Lines that
// would be added at the end count for the last one. It returns 0 if there is nothing to compare.
func (f *File) FirstChangedLine() int {
	before, readErr := readAll(f.Path)
	after, renderErr := f.render()
	if readErr != nil || renderErr != nil {
		return 0
	}
	newLines := strings.Split(yamledit.ToUTF8(after), "\n")
	number := 0
	for line := range strings.Lines(yamledit.ToUTF8(before)) {
		number++
		if number > len(newLines) || strings.TrimRight(line, "\r\n") != strings.TrimRight(newLines[number-1], "\r") {
			break
		}
	}
	return number
}

// Separator is the line between two documents.
const Separator = "---\n"

// firstLine matches a line that is neither blank nor a comment, such as `---` or `kind: Pod`.
var firstLine = regexp.MustCompile(`(?m)^[ \t]*[^#\s].*`)

// Join returns files as one stream. A single file keeps its encoding, and several
// become UTF-8.
func Join(files []*File) ([]byte, error) {
	if len(files) == 1 {
		return files[0].render()
	}
	var out []byte
	for _, f := range files {
		data, err := f.render()
		if err != nil {
			return nil, err
		}
		data = []byte(yamledit.ToUTF8(data))
		start := firstLine.Find(data)
		hasDirective := bytes.HasPrefix(start, []byte("%"))
		hasSeparator := bytes.HasPrefix(start, []byte("---"))
		switch {
		case hasDirective && out != nil:
			out = append(out, "...\n"...) // A directive can only follow the end of a document.
		case !hasDirective && !hasSeparator:
			// The first file needs a separator too: if it is JSON, kubectl would read the whole stream as JSON.
			out = append(out, Separator...)
		}
		out = append(out, data...)
		if !bytes.HasSuffix(out, []byte("\n")) {
			out = append(out, '\n')
		}
	}
	return out, nil
}
