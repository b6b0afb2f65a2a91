package yamledit

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Kind is the shape of a Node.
type Kind uint8

// The kinds of Node. Only the nil Node is Absent.
const (
	Absent Kind = iota
	Null
	Scalar
	Mapping
	Sequence
)

// String names the kind as a message would: "want a list, got a map".
func (k Kind) String() string {
	switch k {
	case Null:
		return "null"
	case Scalar:
		return "a scalar"
	case Mapping:
		return "a map"
	case Sequence:
		return "a list"
	default:
		return "nothing"
	}
}

// scalarType is what a Scalar resolves to.
type scalarType uint8

const (
	stringType scalarType = iota
	numberType
	boolType
)

// A Node is an immutable YAML value. Every method may be called on nil and on
// any kind, and from several goroutines.
type Node struct {
	content
	props *props // nil for most nodes
	// An edited copy has the span and the line of the parsed node that it descends from. By
	// those, Render finds the text to keep for it. Other nodes that were built have neither.
	span
	line  int32
	kind  Kind
	typ   scalarType
	style style
	flags flags
}

// A Field is one entry of a mapping.
type Field struct {
	Key   string
	Value *Node
}

// String makes a string. Bytes that are not UTF-8 become U+FFFD.
func String(s string) *Node {
	return &Node{kind: Scalar, content: textContent(strings.ToValidUTF8(s, "\uFFFD"))}
}

// Int makes an integer.
func Int(i int64) *Node {
	return &Node{kind: Scalar, typ: numberType, content: textContent(strconv.FormatInt(i, 10))}
}

// Bool makes a truth value.
func Bool(b bool) *Node {
	return &Node{kind: Scalar, typ: boolType, content: textContent(strconv.FormatBool(b))}
}

// NullAs makes a null that is written as spelling, such as "" or "~", where the
// syntax allows. A spelling that does not mean null becomes "null".
func NullAs(spelling string) *Node {
	if !SpellsNull(spelling) {
		spelling = "null"
	}
	return &Node{kind: Null, content: textContent(spelling)}
}

// Map makes a mapping of the fields whose value is not nil.
func Map(fields ...Field) *Node {
	pairs := make([]*Node, 0, 2*len(fields))
	for _, f := range fields {
		if f.Value != nil {
			pairs = append(pairs, String(f.Key), f.Value)
		}
	}
	return mappingOf(pairs)
}

func mappingOf(pairs []*Node) *Node { return &Node{kind: Mapping, content: kidsContent(pairs)} }

// List makes a sequence of the items that are not nil.
func List(items ...*Node) *Node {
	return (*Node)(nil).WithItems(slices.Clone(items))
}

// Kind returns the node's kind.
func (n *Node) Kind() Kind {
	if n == nil {
		return Absent
	}
	return n.kind
}

// Line returns the node's line in its stream, from 1, or 0 if it was not parsed.
func (n *Node) Line() int {
	if n == nil {
		return 0
	}
	return int(n.line)
}

// Text returns a scalar's value or a null's spelling, and otherwise "".
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text()
}

// IsString reports whether n is a scalar other than a number or a boolean.
func (n *Node) IsString() bool {
	return n.Kind() == Scalar && n.typ == stringType
}

// IsCollection reports whether n is a mapping or a sequence.
func (n *Node) IsCollection() bool { return n.Kind() == Mapping || n.Kind() == Sequence }

// HasString reports whether any string in n, at any depth, is wanted. Keys do not count.
func (n *Node) HasString(isWanted func(string) bool) bool {
	if n.IsString() {
		return isWanted(n.Text())
	}
	for _, field := range n.Fields() {
		if field.HasString(isWanted) {
			return true
		}
	}
	return slices.ContainsFunc(n.Items(), func(item *Node) bool { return item.HasString(isWanted) })
}

// Len returns the number of a collection's fields or items, and otherwise 0.
func (n *Node) Len() int {
	if n.Kind() == Mapping {
		return len(n.kids()) / 2
	}
	return len(n.Items())
}

// Items returns a sequence's elements. The caller must not modify them.
func (n *Node) Items() []*Node {
	if n.Kind() != Sequence {
		return nil
	}
	return n.kids()
}

// Item returns a sequence's i-th element, or nil if there is none.
func (n *Node) Item(i int) *Node {
	items := n.Items()
	if i < 0 || i >= len(items) {
		return nil
	}
	return items[i]
}

// Get returns the value of key, merged or not, or nil. If the key is repeated,
// the last value counts.
func (n *Node) Get(key string) *Node {
	pairs := n.pairs()
	i := findKey(pairs, key)
	if i < 0 {
		return nil
	}
	return pairs[i+1]
}

// Fields yields a mapping's entries in order, with merged keys in the place of
// their merge. A key that is written twice is yielded twice.
func (n *Node) Fields() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		pairs := n.pairs()
		for i := 0; i < len(pairs); i += 2 {
			if !yield(pairs[i].text(), pairs[i+1]) {
				return
			}
		}
	}
}

// First returns the first value that a function finds for any node of a tree, or nil.
func (n *Node) First(find func(*Node) *Node) *Node {
	if found := find(n); found != nil {
		return found
	}
	children := slices.Clone(n.Items())
	for _, value := range n.Fields() {
		children = append(children, value)
	}
	for _, child := range children {
		if found := child.First(find); found != nil {
			return found
		}
	}
	return nil
}

// With returns a copy of the mapping with key set to v, or removed if v is nil.
// Any other kind counts as an empty mapping, but removing from it returns n.
//
// A new key goes right after the last key that is a prefix of it, which puts
// imagePullPolicy after image, and otherwise last.
func (n *Node) With(key string, v *Node) *Node {
	if v == nil {
		return n.without(key)
	}
	pairs := n.pairs()
	at := findKey(pairs, key)
	if at < 0 {
		at = placeForKey(pairs, key)
		return n.derive(Mapping, slices.Concat(pairs[:at], []*Node{String(key), v}, pairs[at:]))
	}
	if pairs[at+1] == v {
		return n
	}
	pairs = slices.Clone(pairs)
	pairs[at+1] = v
	return n.derive(Mapping, pairs)
}

// without removes each occurrence of a key.
func (n *Node) without(key string) *Node {
	pairs := n.pairs()
	if findKey(pairs, key) < 0 {
		return n
	}
	kept := make([]*Node, 0, len(pairs)-2)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i].text() != key {
			kept = append(kept, pairs[i], pairs[i+1])
		}
	}
	return n.derive(Mapping, kept)
}

// placeForKey returns the position in pairs at which With inserts a new key.
func placeForKey(pairs []*Node, key string) int {
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		other := pairs[i].text()
		if other != "" && strings.HasPrefix(key, other) {
			return i + 2
		}
	}
	return len(pairs)
}

// WithItems returns a copy of the sequence with those of items that are not nil.
// It takes ownership of the slice. Any other kind counts as an empty sequence.
func (n *Node) WithItems(items []*Node) *Node {
	return n.derive(Sequence, slices.DeleteFunc(items, func(v *Node) bool { return v == nil }))
}

// derive makes a collection that takes the place of n.
func (n *Node) derive(kind Kind, kids []*Node) *Node {
	if n == nil {
		return &Node{kind: kind, content: kidsContent(kids)}
	}
	return &Node{kind: kind, content: kidsContent(kids), span: n.span, line: n.line}
}

// descendsFrom reports whether n is a parsed node itself, or an edited copy of it. An edited copy
// from another stream may pass by chance, which affects only whose comments and spelling it gets.
func (n *Node) descendsFrom(parsed *Node) bool {
	return n == parsed || (n.style == noStyle && n.span == parsed.span)
}

// pairs returns a mapping's keys and values in turn.
func (n *Node) pairs() []*Node {
	if n.Kind() != Mapping {
		return nil
	}
	return n.kids()
}

// findKey returns the position of the last key with this text, or -1.
func findKey(pairs []*Node, key string) int {
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		if pairs[i].text() == key {
			return i
		}
	}
	return -1
}

// fewPairs is the length up to which searching pairs is quicker than indexing them.
const fewPairs = 32

// A keyIndex is findKey for many look-ups in one mapping of any size.
type keyIndex struct {
	pairs []*Node
	at    map[string]int
}

func (x *keyIndex) find(key string) int {
	if len(x.pairs) <= fewPairs {
		return findKey(x.pairs, key)
	}
	if x.at == nil {
		x.at = make(map[string]int, len(x.pairs)/2)
		for i := 0; i < len(x.pairs); i += 2 {
			x.at[x.pairs[i].text()] = i
		}
	}
	if i, ok := x.at[key]; ok {
		return i
	}
	return -1
}

func (x *keyIndex) get(key string) *Node {
	i := x.find(key)
	if i < 0 {
		return nil
	}
	return x.pairs[i+1]
}

// shadowed reports whether the key at i is repeated further on.
func (x *keyIndex) shadowed(i int) bool { return x.find(x.pairs[i].text()) != i }

// distinct yields a mapping's keys and the values that count, or a sequence's
// elements with nil keys.
func (n *Node) distinct() iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		for _, item := range n.Items() {
			if !yield(nil, item) {
				return
			}
		}
		keys := keyIndex{pairs: n.pairs()}
		for i := 0; i < len(keys.pairs); i += 2 {
			if keys.shadowed(i) {
				continue
			}
			if !yield(keys.pairs[i], keys.pairs[i+1]) {
				return
			}
		}
	}
}
