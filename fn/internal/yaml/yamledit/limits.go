package yamledit

import (
	"fmt"
	"strings"
	"sync/atomic"

	"berth.fn/berth/fn/internal/problem"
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
	// maxValuesPerByte bounds how far aliases may expand YAML that is embedded in
	// a string. An input can hold many such strings, so maxAliased is too generous.
	maxValuesPerByte = 10
	// maxIndicators bounds the punctuation in text that must go to the YAML
	// parser in one piece, since its tree costs some 200 bytes a node.
	maxIndicators = 2_000_000
)

// A limitError says that input is past a limit, so no other parser should be tried.
// Callers get it wrapped in a *problem.Error.
type limitError struct{ cause, remedy string }

func (e *limitError) Error() string { return e.cause }

// onLine returns the error as callers get it.
func (e limitError) onLine(line int) error {
	e.cause = fmt.Sprintf("line %d: %s", line, e.cause)
	return problem.Errorf("%w", &e).Fix("%s", e.remedy).OnLine(line)
}

func tooDeep(line int) error {
	return limitError{cause: fmt.Sprintf("values are nested more than %d deep", maxDepth)}.onLine(line)
}

func tooManyValues(line int) error {
	return limitError{cause: fmt.Sprintf("the input holds more than %d values", maxValues)}.onLine(line)
}

func tooManyAliased(line int) error {
	return limitError{cause: fmt.Sprintf("aliases expand to more than %d values", maxAliased)}.onLine(line)
}

// A usage counts the values of one stream, whose pieces are parsed concurrently.
type usage struct {
	values, aliased atomic.Int64
}

// checkExpansion refuses documents whose aliases make them far larger than their text.
func checkExpansion(docs []*Node, size int) error {
	room := maxValuesPerByte * size
	for _, doc := range docs {
		if doc.flags&mustVisit == 0 {
			continue // It has no aliases.
		}
		room = roomAfter(doc, room)
		if room < 0 {
			return limitError{cause: fmt.Sprintf("aliases expand to more than %d values for each byte", maxValuesPerByte)}.onLine(doc.Line())
		}
	}
	return nil
}

// roomAfter subtracts the values in n from room. It stops counting once that is negative.
func roomAfter(n *Node, room int) int {
	room -= 1 + len(n.text())/bytesPerValue
	for _, kid := range n.kids() {
		if room < 0 {
			break
		}
		room = roomAfter(kid, room)
	}
	return room
}

// checkPiece refuses text that the library would need too much memory for.
func checkPiece(text string, line int) error {
	if len(text) <= maxIndicators {
		return nil
	}
	n := 0
	for _, indicator := range []string{",", ":", "?", "[", "{", "- ", "-\t", "-\n", "-\r", "-\u0085", "-\u2028", "-\u2029"} {
		n += strings.Count(text, indicator)
	}
	if n > maxIndicators {
		return limitError{cause: fmt.Sprintf("more than %d keys and list entries must be read at once", maxIndicators), remedy: "split the document"}.onLine(line)
	}
	return nil
}
