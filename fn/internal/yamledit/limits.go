package yamledit

import (
	"fmt"
	"strings"
	"sync/atomic"
)

// MaxInput is the size in bytes of the largest stream that Parse accepts.
const MaxInput = 256 << 20

const (
	// maxDepth bounds nesting, with aliases expanded.
	maxDepth = 500
	// maxValues bounds the values written in a stream, and so the tree's memory.
	maxValues = 12_000_000
	// maxAliased bounds the values that aliases add to a stream, where every
	// bytesPerValue of text, or of indentation in a copy, count as one more.
	maxAliased    = 4_000_000
	bytesPerValue = 32
	// maxIndicators bounds the punctuation in text that must go to the YAML
	// parser in one piece, since its tree costs some 200 bytes a node.
	maxIndicators = 2_000_000
)

// A limitError refuses input that no other way of parsing would accept either.
type limitError struct {
	line   int
	format string
	limit  int
}

func (e *limitError) Error() string {
	return fmt.Sprintf("line %d: %s", e.line, fmt.Sprintf(e.format, e.limit))
}

func tooDeep(line int) error {
	return &limitError{line, "values are nested more than %d deep", maxDepth}
}

func tooManyValues(line int) error {
	return &limitError{line, "the input holds more than %d values", maxValues}
}

func tooManyAliased(line int) error {
	return &limitError{line, "aliases expand to more than %d values", maxAliased}
}

// A budget counts what the pieces of one stream have used together.
type budget struct {
	values, aliased atomic.Int64
}

// checkPiece refuses text that is too much for the YAML parser at once.
func checkPiece(text string, line int) error {
	if len(text) <= maxIndicators {
		return nil
	}
	n := 0
	for _, indicator := range []string{",", ":", "?", "[", "{", "- ", "-\t", "-\n", "-\r", "-\u0085", "-\u2028", "-\u2029"} {
		n += strings.Count(text, indicator)
	}
	if n > maxIndicators {
		return &limitError{line, "more than %d keys and list entries must be read at once: split the document", maxIndicators}
	}
	return nil
}

// An arena allocates the nodes of one parse in batches, and shares their keys.
type arena struct {
	nodes []Node
	kids  []*Node
	keys  map[string]*Node
	count int
}

// batch grows with use, so that small streams stay small.
func (a *arena) batch() int { return min(4+a.count/8, 102) }

func (a *arena) node() *Node {
	if len(a.nodes) == 0 {
		a.nodes = make([]Node, a.batch())
	}
	n := &a.nodes[0]
	a.nodes = a.nodes[1:]
	a.count++
	return n
}

func (a *arena) children(n int) []*Node {
	if n > 32 {
		return make([]*Node, n)
	}
	if len(a.kids) < n {
		a.kids = make([]*Node, n+4*a.batch())
	}
	kids := a.kids[:n:n]
	a.kids = a.kids[n:]
	return kids
}

// key returns a node like k. Unless k is sensitive it is shared, and its
// position means nothing.
func (a *arena) key(k *Node) *Node {
	shareable := k.flags == 0 && k.props == nil && k.IsString()
	if known := a.keys[k.text]; shareable && known != nil && known.style == k.style {
		return known
	}
	n := a.node()
	*n = *k
	if shareable && len(a.keys) < 1024 {
		if a.keys == nil {
			a.keys = make(map[string]*Node)
		}
		a.keys[n.text] = n
	}
	return n
}
