package yamledit

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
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
func Parse[Text ~string | ~[]byte](data Text) (*Stream, error) {
	if len(data) > MaxInput {
		return nil, fmt.Errorf("the input is larger than %d MiB", MaxInput>>20)
	}
	src, charset, err := decode(string(data))
	if err != nil {
		return nil, err
	}
	if i := strings.Index(src, "\n"+byteOrderMark); i >= 0 {
		return nil, fmt.Errorf("line %d starts with a byte order mark, as where files were joined: remove it, or give berth the files one by one", 1+countBreaks(src[:i+1]))
	}
	docs, err := parseText(src, pieceSize)
	if err != nil {
		return nil, err
	}
	return &Stream{src: src, charset: charset, docs: docs}, nil
}

// ParseEmbedded returns the documents in a string from another stream, and none
// if that is not YAML or JSON. The error is for text past a limit.
func ParseEmbedded(text string) ([]*Node, error) {
	s, err := Parse(text)
	if limit, ok := errors.AsType[*limitError](err); ok {
		return nil, limit
	} else if err != nil {
		return nil, nil //nolint:nilerr // Most strings are no documents.
	}
	if err := checkExpansion(s.docs, len(text)); err != nil {
		return nil, err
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
	if err != nil && strings.Contains(err.Error(), "escape") {
		// Perhaps a JSON document among YAML ones has an escape that only JSON knows.
		if apart, err := parseYAML(src, 1); err == nil {
			return withoutEmpty(apart), nil
		}
	}
	return withoutEmpty(docs), err
}

func withoutEmpty(docs []*Node) []*Node {
	return slices.DeleteFunc(docs, func(n *Node) bool { return n.kind == Null && n.start == n.end })
}

// parsePiece parses src[at.start:at.end], which follows the given number of
// lines, as a stream of its own.
func parsePiece(src string, at extent, lines int, used *usage) ([]*Node, error) {
	if docs, err := parseJSON(src, at, lines, used); !errors.Is(err, errNotJSON) {
		return docs, err
	}
	if docs, err := parseCommon(src, at, lines, used); !errors.Is(err, errUncommon) {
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

var (
	libraryError  = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
	// The library counts lines from 0 for these errors, and from 1 for the rest.
	grammarError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)|^found (undefined tag|duplicate %|incompatible YAML)`)
)

// syntaxError rewords the library's error so that it always names a line.
func syntaxError(err error, text string, lines int) error {
	m := libraryError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(m[1])
	cause := m[2]
	switch anchor := unknownAnchor.FindStringSubmatch(cause); {
	case anchor != nil:
		line = 1 + countBreaks(text[:max(0, strings.Index(text, "*"+anchor[1]))])
		cause = "an alias has no anchor before it: add the anchor, or quote the value if it is text" // Its name may be a password.
	case strings.HasPrefix(cause, "control characters"):
		i := strings.IndexFunc(text, func(r rune) bool {
			return !printable(r) && !strings.ContainsRune("\t\r\n\u0085\u2028\u2029\uFEFF", r)
		})
		line = 1 + countBreaks(text[:max(0, i)])
	case strings.HasPrefix(cause, "exceeded max depth"):
		return tooDeep(lines + max(line, 1))
	case grammarError.MatchString(cause):
		line++
	}
	return fmt.Errorf("line %d: %s", lines+max(line, 1), cause)
}
