package yamledit

// A layout is how a document is indented. A width is negative while it is unknown.
//
//	spec:
//	  containers:    indent is 2
//	  - name: web    sequence is 0, and dash is 2
type layout struct {
	indent   int // from a key to the keys of its value
	sequence int // from a key to the dashes of its value
	dash     int // from a dash to the keys of its element
}

var (
	defaultLayout = layout{indent: 2, sequence: 0, dash: 2}
	unknownLayout = layout{indent: -1, sequence: -1, dash: -1}
)

// inner returns the column for the content of value, in an entry at indent.
func (l layout) inner(indent int, inSequence bool, value *Node) int {
	switch {
	case inSequence:
		return indent + l.dash
	case value.kind == Sequence:
		return indent + l.sequence
	}
	return indent + l.indent
}

func (l layout) isKnown() bool { return l.indent >= 0 && l.sequence >= 0 && l.dash >= 0 }

// or returns l with its unknown widths taken from other.
func (l layout) or(other layout) layout {
	if l.indent < 0 {
		l.indent = other.indent
	}
	if l.sequence < 0 {
		l.sequence = other.sequence
	}
	if l.dash < 0 {
		l.dash = other.dash
	}
	return l
}

// layoutOf returns the widths that some documents show.
func layoutOf(src string, docs ...*Node) layout {
	l := unknownLayout
	for _, doc := range docs {
		l.learn(src, doc)
	}
	return l
}

// learn takes each unknown width from its first example in n. New lines use those
// widths, so a later run finds the same ones in the output.
func (l *layout) learn(src string, n *Node) {
	if n.style != blockStyle {
		return
	}
	for i := 0; i < n.entries() && !l.isKnown(); i++ {
		value := n.entry(i)
		if value.style != blockStyle {
			continue
		}
		seen := unknownLayout
		step := column(src, int(value.start)) - column(src, int(value.head))
		switch {
		case n.kind == Sequence:
			if !hasBreak(src[value.head:value.start]) {
				seen.dash = step
			}
		case value.kind == Sequence:
			seen.sequence = step
		case step > 0:
			seen.indent = step
		}
		*l = l.or(seen)
		l.learn(src, value)
	}
}
