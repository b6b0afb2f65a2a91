package yamledit

import (
	"errors"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/fn/internal/problem"
)

// A Stream is parsed text: YAML documents, or JSON values.
type Stream struct {
	// KeepCopies keeps Render from turning a value that was once written
	// out for an alias back into that alias.
	KeepCopies bool

	src     string
	charset charset
	docs    []*Node
}

// Parse reads a YAML or JSON stream in UTF-8 or UTF-16. The caller may reuse data.
// The error holds a *problem.Error, which has the line at fault if that is known.
func Parse[Text ~string | ~[]byte](data Text) (*Stream, error) {
	if len(data) > MaxInput {
		return nil, problem.Errorf("the input is larger than %d MiB", MaxInput>>20)
	}
	src, charset, err := decode(string(data))
	if err != nil {
		return nil, err
	}
	i := strings.Index(src, "\n"+byteOrderMark)
	if i >= 0 {
		line := 1 + countBreaks(src[:i+1])
		return nil, problem.Errorf("line %d starts with a byte order mark, as where files were joined", line).
			Fix("remove it, or give berth the files one by one").OnLine(line)
	}
	docs, err := parseText(src, pieceSize)
	if err != nil {
		return nil, err
	}
	return &Stream{src: src, charset: charset, docs: docs}, nil
}

// ParseEmbedded returns the documents in a string from another stream, and none
// if that is not YAML or JSON. The error is for text past a limit. It has no Line,
// since the lines of the string are not those of a file.
func ParseEmbedded(text string) ([]*Node, error) {
	s, err := Parse(text)
	if err == nil {
		err = checkExpansion(s.docs, len(text))
	}
	if limit, ok := errors.AsType[*limitError](err); ok {
		return nil, &problem.Error{Cause: limit.cause, Remedy: limit.remedy}
	}
	if err != nil {
		return nil, nil //nolint:nilerr // Most strings are no documents.
	}
	return s.Docs(), nil
}

// Docs returns the documents that are not empty, in order. The caller must not
// modify the slice.
func (s *Stream) Docs() []*Node { return slices.Clip(s.docs) }

// parseText returns the documents of src, read in pieces of about size bytes.
func parseText(src string, size int) ([]*Node, error) {
	docs, err := parseJSON(src, extent{0, len(src)}, 0, new(usage))
	if !errors.Is(err, errNotJSON) {
		return docs, err
	}
	docs, err = parseYAML(src, size)
	if _, ok := errors.AsType[escapeError](err); ok {
		// Perhaps a JSON document among YAML ones has an escape that only JSON knows.
		// With the smallest size, each document is a piece and can go to the JSON parser.
		if apart, err := parseYAML(src, 1); err == nil {
			return withoutEmpty(apart), nil
		}
	}
	return withoutEmpty(docs), err
}

func withoutEmpty(docs []*Node) []*Node {
	return slices.DeleteFunc(docs, func(n *Node) bool { return n.kind == Null && n.hasNoText() })
}

// parsePiece parses src[at.start:at.end], which follows the given number of
// lines, as a stream of its own.
func parsePiece(src string, at extent, lines int, used *usage) ([]*Node, error) {
	docs, err := parseJSON(src, at, lines, used)
	if !errors.Is(err, errNotJSON) {
		return docs, err
	}
	docs, err = parseCommon(src, at, lines, used)
	if !errors.Is(err, errUncommon) {
		return docs, err
	}
	if err := checkPiece(src[at.start:at.end], lines+1); err != nil {
		return nil, err
	}
	return parseWithLibrary(src, at, lines, used)
}

// parseWithLibrary is parsePiece for any YAML.
func parseWithLibrary(src string, at extent, lines int, used *usage) (docs []*Node, err error) {
	text := src[at.start:at.end]
	c := converter{src: src[:at.end], pos: at.start, lines: lines, used: used, hasMarks: strings.Contains(text, markComment)}
	dec := yaml.NewDecoder(strings.NewReader(text))
	for {
		doc, err := decodeNext(dec)
		if errors.Is(err, io.EOF) {
			return docs, nil
		}
		if err != nil {
			return nil, syntaxError(err, text, lines)
		}
		root, err := c.document(doc)
		if err != nil {
			return nil, err
		}
		docs = append(docs, root)
	}
}

// decodeNext reads one document. The library lets its internal errors panic.
func decodeNext(dec *yaml.Decoder) (doc *yaml.Node, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the YAML parser failed") // The panic's text could quote the input.
		}
	}()
	doc = new(yaml.Node)
	return doc, dec.Decode(doc)
}
