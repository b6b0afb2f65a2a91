package properties

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

type node = yaml.Node

// fields are the entries of a map, in order. A nil value leaves its key out.
type fields []field

type field struct {
	key   string
	value *node
}

func (fs fields) node() *node {
	n := &node{Kind: yaml.MappingNode}
	for _, f := range fs {
		if f.value != nil {
			n.Content = append(n.Content, bare(f.key), f.value)
		}
	}
	return n
}

func list(items ...*node) *node { return &node{Kind: yaml.SequenceNode, Content: items} }

func str(s string) *node { return &node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Value: s} }

// bare is a scalar of whatever type its spelling gives it.
func bare(s string) *node { return &node{Kind: yaml.ScalarNode, Value: s} }

// nest puts n at a dotted path.
func nest(path string, n *node) *node {
	key, rest, ok := strings.Cut(path, ".")
	if ok {
		n = nest(rest, n)
	}
	return fields{{key, n}}.node()
}

// literal parses a fixed piece of YAML, and leaves its style open.
func literal(text string) *node {
	n := yaml.MustParse(text).YNode()
	walk(n, func(n *node) { n.Style &^= yaml.FlowStyle })
	return n
}

func walk(n *node, visit func(*node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}

// write spells a document in one of the ways that people and tools do.
func (c *trial) write(doc *node) string {
	defer c.enter()()
	var b bytes.Buffer
	if c.oneIn(6) {
		compact := toJSON(doc)
		if indent := pick(c.dice, "  ", "\t", ""); indent != "" && json.Indent(&b, []byte(compact), "", indent) == nil {
			return b.String() + "\n"
		}
		return compact + "\n"
	}
	if c.oneIn(2) {
		c.decorate(doc)
	}
	encoder := yaml.NewEncoderWithOptions(&b, &yaml.EncoderOptions{SeqIndent: pick(c.dice, yaml.CompactSequenceStyle, yaml.WideSequenceStyle)})
	encoder.SetIndent(pick(c.dice, 2, 2, 4))
	if err := errors.Join(encoder.Encode(doc), encoder.Close()); err != nil {
		c.t.Fatal(err)
	}
	return b.String()
}

// decorate adds flow style, quotes and comments below n.
func (c *trial) decorate(n *node) {
	defer c.enter()()
	for i := 1; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		switch key, value := n.Content[i-1], n.Content[i]; {
		case !c.oneIn(6) || value.Kind == yaml.AliasNode || strings.Contains(value.Value, "\n"):
		case value.Kind != yaml.ScalarNode:
			value.Style = yaml.FlowStyle
			walk(value, func(n *node) {
				if n.ShortTag() == yaml.NodeTagNull && n.Value == "" {
					n.Value = "null" // The encoder would write '' here.
				}
			})
		case value.Tag == yaml.NodeTagString && c.oneIn(2):
			value.Style = pick(c.dice, yaml.DoubleQuotedStyle, yaml.SingleQuotedStyle)
		case value.Value != "" && c.oneIn(2):
			value.LineComment = "beside"
		default:
			key.HeadComment = "above"
		}
	}
	for _, child := range n.Content {
		if child.Style != yaml.FlowStyle {
			c.decorate(child)
		}
	}
}

func toJSON(n *node) string {
	var parts []string
	switch n.Kind {
	case yaml.AliasNode:
		return toJSON(n.Alias)
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, toJSON(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			if key := n.Content[i].Value; key != "<<" {
				parts = append(parts, strconv.Quote(key)+":"+toJSON(n.Content[i+1]))
			}
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	switch n.ShortTag() {
	case yaml.NodeTagString:
		return strconv.Quote(n.Value)
	case yaml.NodeTagNull:
		return "null"
	}
	return n.Value
}

// values reads a stream with a library that shares no code with berth's editor.
func (c *trial) values(stream string) []any {
	var docs []any
	for decoder := yaml.NewDecoder(strings.NewReader(stream)); ; {
		var doc any
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs
		} else if err != nil {
			c.failf("%v in:\n%s", err, stream)
		}
		docs = append(docs, doc)
	}
}

// encode writes values as kustomize does: with sorted keys, and without
// comments or anchors.
func (c *trial) encode(docs []any) string {
	var texts []string
	for _, doc := range docs {
		text, err := yaml.Marshal(doc)
		if err != nil {
			c.t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	return strings.Join(texts, "---\n")
}

func (c *trial) reencode(stream string) string { return c.encode(c.values(stream)) }
