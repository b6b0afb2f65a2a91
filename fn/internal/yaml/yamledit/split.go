package yamledit

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	// pieceSize is how much text is parsed at a time. A piece with uncommon syntax
	// goes to the library, whose tree is twenty times its size until it is dropped.
	pieceSize = 32 << 10
	// largePiece is the size from which pieces are parsed one at a time.
	largePiece = 1 << 20
)

// A role says how a piece continues the one before it.
type role uint8

const (
	startsDocument role = iota
	startsItems         // the first elements of the "items" that the last piece ends on
	moreItems           // further elements
	moreKeys            // the rest of the document after its items
)

// A piece is a range of a stream that is expected to parse on its own.
type piece struct {
	extent
	role role
	docs []*Node
}

// parseYAML parses src in pieces, concurrently. A piece fails if it was cut in
// the wrong place, as inside a string, or if it has an alias to another piece.
// Then src is parsed again in one piece.
func parseYAML(src string, size int) ([]*Node, error) {
	whole := extent{0, len(src)}
	pieces := split(src, size)
	if len(pieces) == 1 {
		return parsePiece(src, whole, 0, new(usage))
	}
	err := parsePieces(src, pieces)
	if _, ok := errors.AsType[*limitError](err); ok {
		return nil, err
	}
	if err == nil {
		if docs, ok := join(src, pieces); ok {
			return docs, nil
		}
	} else {
		// If the whole is too large to parse, the piece's error is the only clue to a mistake.
		tooLarge := checkPiece(src, 1)
		if tooLarge != nil {
			return nil, errors.Join(err, tooLarge)
		}
	}
	return parsePiece(src, whole, 0, new(usage))
}

// split cuts src, about every size bytes, between documents and between the
// elements of a top-level "items" in block style.
func split(src string, size int) []piece {
	pieces := []piece{{extent: extent{0, len(src)}}}
	if len(src) <= size {
		return pieces
	}
	cut := func(at int, r role) {
		pieces[len(pieces)-1].end = at
		pieces = append(pieces, piece{extent: extent{at, len(src)}, role: r})
	}
	afterKey := false // the last line with content was "items:"
	dashes := -1      // the column of the items' dashes, while among them
	next := 0
	for line := range strings.Lines(src) {
		at := next
		next += len(line)
		indent := skipSpaces(line, 0)
		insideItem := dashes >= 0 && indent > dashes
		if insideItem || skipTrivia(line, indent) == len(line) {
			continue
		}
		full := at-pieces[len(pieces)-1].start >= size
		isItem := line[indent] == '-' && endsToken(line, indent+1)
		switch {
		case hasMarker(line, 0, "---"):
			if full || dashes >= 0 {
				cut(at, startsDocument)
			}
			dashes = -1
		case isItem && afterKey:
			cut(at, startsItems)
			dashes = indent
		case isItem && indent == dashes:
			if full {
				cut(at, moreItems)
			}
		case dashes >= 0:
			cut(at, moreKeys)
			dashes = -1
		}
		afterKey = strings.HasPrefix(line, "items:") && skipTrivia(line, len("items:")) == len(line)
	}
	return pieces
}

// parsePieces fills in the pieces' documents. Pieces are started in order and
// always finished, so the error is that of the first piece that has one.
func parsePieces(src string, pieces []piece) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	if slices.ContainsFunc(pieces, func(p piece) bool { return p.end-p.start > largePiece }) {
		group.SetLimit(1)
	}
	var used usage
	errs := make([]error, len(pieces))
	lines := 0
	for i := 0; i < len(pieces) && failed.Err() == nil; i++ {
		p := &pieces[i]
		before := lines
		lines += countBreaks(src[p.start:p.end])
		group.Go(func() error {
			p.docs, errs[i] = parsePiece(src, p.extent, before, &used)
			return errs[i]
		})
	}
	if group.Wait() == nil {
		return nil
	}
	return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
}

// join puts the pieces' documents together, and reports whether each piece
// has the shape that its role calls for.
func join(src string, pieces []piece) ([]*Node, bool) {
	var docs []*Node
	// A node keeps no spare capacity, so the last document and its items grow in these.
	var pairs, elements []*Node
	for _, p := range pieces {
		if p.role == startsDocument {
			docs = append(docs, p.docs...)
			pairs = nil
			continue
		}
		if len(docs) == 0 || len(p.docs) == 0 {
			return nil, false
		}
		root, part := docs[len(docs)-1], p.docs[0]
		if !p.continues(src, root) {
			return nil, false
		}
		root.end = part.end
		root.flags |= part.flags & mustVisit
		if p.role == moreKeys {
			if pairs == nil {
				pairs = root.kids()
			}
			pairs = append(pairs, part.kids()...)
			root.content = kidsContent(pairs)
			if len(p.docs) > 1 {
				docs = append(docs, p.docs[1:]...)
				pairs = nil
			}
			continue
		}
		items := root.entry(root.entries() - 1)
		if p.role == startsItems {
			// The piece before ended in "items:", which it took for null.
			items.kind, items.style = Sequence, blockStyle
			items.start, items.line = part.start, part.line
			elements = nil
		}
		elements = append(elements, part.kids()...)
		items.content = kidsContent(elements)
		items.end = part.end
		items.flags |= part.flags & mustVisit
	}
	return docs, true
}

// continues reports whether the piece's first document carries on where root ends, in the way
// that its role says.
func (p piece) continues(src string, root *Node) bool {
	part := p.docs[0]
	if !isSimpleBlock(root, Mapping) || skipTrivia(src, int(root.end)) != int(part.start) {
		return false
	}
	if p.role == moreKeys {
		return isSimpleBlock(part, Mapping) && int(part.start) == p.start
	}
	if p.role == startsItems {
		last := root.entry(root.entries() - 1)
		isEmpty := last.kind == Null && last.hasNoText() && last.props == nil
		if !isEmpty || !strings.HasPrefix(src[last.head:], "items:") {
			return false
		}
	}
	return len(p.docs) == 1 && isSimpleBlock(part, Sequence)
}

// isSimpleBlock reports whether n is a block collection without an anchor, a tag or a merge key.
func isSimpleBlock(n *Node, kind Kind) bool {
	return n.kind == kind && n.style == blockStyle && n.props == nil
}
