// Package files reads manifests from disk, and writes them back so that only
// the edited lines change and no file is ever left half written.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// File is a stream of documents.
type File struct {
	// Path is empty for a stream that cannot be written back.
	Path string
	// Resources are the documents to work on.
	Resources []*resource.Resource

	// data is nil for a file that is yet to be created.
	data   []byte
	stream *yamledit.Stream
	docs   []*yamledit.Node
}

// Error is a file that cannot be used.
type Error struct {
	Path string
	Err  error
}

func (e *Error) Error() string { return e.Path + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// failure names the path once, and as the user gave it.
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

// New returns a file that does not exist yet, and will hold one document.
func New(path string, doc *yamledit.Node) (*File, error) {
	f, err := parse(path, path, yamledit.Encode(doc))
	if err == nil {
		f.data = nil
	}
	return f, err
}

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

func parse(path, name string, data []byte) (*File, error) {
	stream, err := yamledit.Parse(data)
	if err != nil {
		return nil, failure(name, fmt.Errorf("not YAML or JSON that berth can read: %w%s", err, hint(data, err)))
	}
	f := &File{Path: path, data: data, stream: stream, docs: slices.Clone(stream.Docs())}
	for i, doc := range f.docs {
		r := resource.New(doc)
		if path != "" {
			r.Origin = resource.Origin{File: path, Index: i}
		}
		f.Resources = append(f.Resources, r)
	}
	return f, nil
}

// Nodes returns the present content of the file's documents.
func (f *File) Nodes() []*yamledit.Node { return f.docs }

// Update gives new content to the file's Resources, from as many of the nodes
// as it takes, and returns the rest.
func (f *File) Update(nodes []*yamledit.Node) (rest []*yamledit.Node) {
	doc := 0
	for i, r := range f.Resources {
		for f.stream.Docs()[doc] != r.Node {
			doc++
		}
		f.docs[doc] = nodes[i]
		doc++
	}
	return nodes[len(f.Resources):]
}

// Replace gives new content to one of the file's Resources, if it has it.
func (f *File) Replace(r *resource.Resource, node *yamledit.Node) {
	if i := slices.Index(f.stream.Docs(), r.Node); i >= 0 {
		f.docs[i] = node
	}
}

func (f *File) render() ([]byte, error) {
	data, err := f.stream.Render(f.docs)
	if err != nil {
		return nil, failure(f.Path, err)
	}
	return data, nil
}

// firstLine finds the first line that is neither blank nor a comment.
var firstLine = regexp.MustCompile(`(?m)^[ \t]*[^#\s].*`)

// Join returns files as one stream. A lone file keeps even its encoding.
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
		data = toUTF8(data)
		switch start := firstLine.Find(data); {
		case bytes.HasPrefix(start, []byte("%")) && out != nil:
			out = append(out, "...\n"...) // A directive can only follow the end of a document.
		case !bytes.HasPrefix(start, []byte("%")) && !bytes.HasPrefix(start, []byte("---")):
			// Also before the first, or kubectl would take the stream for JSON.
			out = append(out, "---\n"...)
		}
		if out = append(out, data...); !bytes.HasSuffix(out, []byte("\n")) {
			out = append(out, '\n')
		}
	}
	return out, nil
}

// toUTF8 also takes UTF-16 that has no byte order mark, as the parser does.
func toUTF8(data []byte) []byte {
	var unmarked transform.Transformer = transform.Nop
	switch bytes.IndexByte(data[:min(2, len(data))], 0) {
	case 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unmarked), data)
	if err != nil {
		return data
	}
	return decoded
}
