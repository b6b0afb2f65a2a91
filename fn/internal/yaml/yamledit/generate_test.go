package yamledit

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A generator writes random documents in many styles, without the encoder.
type generator struct {
	*rand.Rand
	indent, sequence, dash int
	anchors, maps          []string // the anchors so far, and those of mappings
	keys                   int
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.indent, g.sequence, g.dash = pick(g, 2, 2, 3, 4), pick(g, 0, 0, 2, 4), pick(g, 2, 2, 4)
	return g
}

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) stream() string {
	text := pick(g, "", "", "---\n", "# header\n\n", "%YAML 1.1\n---\n") + g.document()
	for g.oneIn(4) {
		text += pick(g, "\n---\n", "\n...\n---\n", "\n--- # c\n---\n") + g.document()
	}
	if g.oneIn(6) {
		text = g.json()
	}
	text += pick(g, "\n", "\n", "", "\n\n")
	if strings.HasSuffix(text, "three#") {
		text += "\n" // no element can follow an open block scalar without requoting it
	}
	if g.oneIn(4) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return pick(g, "", "", "", byteOrderMark) + text
}

func (g *generator) json() string {
	compact := Map(Field{"a", g.tree(3)}, Field{"b", g.tree(3)}).JSON()
	if g.oneIn(3) {
		return compact
	}
	pretty, _ := json.MarshalIndent(json.RawMessage(compact), "", pick(g, "\t", "  ", "    "))
	return string(pretty)
}

func (g *generator) document() string {
	g.anchors, g.maps = nil, nil
	text := g.mapping(0, 3)
	if g.oneIn(3) {
		text += "\nitems:" + g.line(g.sequence) + g.list(g.sequence, 2) + pick(g, "", "\nlast: 1")
	}
	return text
}

func (g *generator) key() string {
	g.keys++
	return fmt.Sprintf(pick(g, "k%d", "k%d", "k%d", `"k%d"`, "'k %d'", "é%d"), g.keys)
}

func (g *generator) comment() string { return pick(g, "", "", "", "", " # c", "   # é: [", " ") }

// line starts a new line, at times after blank lines and comments.
func (g *generator) line(indent int) string {
	margin := "\n" + strings.Repeat(" ", indent)
	return pick(g, "", "", "", "", "", "", "\n", margin+"# above", "\n# left") + margin
}

func (g *generator) mapping(indent, depth int) string {
	var entries []string
	if len(g.maps) > 0 && g.oneIn(3) {
		sources := pick(g, "*"+pick(g, g.maps...), "[*"+pick(g, g.maps...)+", *"+pick(g, g.maps...)+"]")
		entries = append(entries, pick(g, "<<: ", "!!merge <<: ")+sources+g.comment())
	}
	for range 1 + g.IntN(3) {
		entries = append(entries, g.key()+":"+g.value(indent, depth, false))
	}
	return strings.Join(entries, g.line(indent))
}

func (g *generator) list(indent, depth int) string {
	text := "-" + g.value(indent, depth, true)
	for range g.IntN(3) {
		text += g.line(indent) + "-" + g.value(indent, depth, true)
	}
	return text
}

// value writes what follows a colon or a dash at this indent.
func (g *generator) value(indent, depth int, inList bool) (text string) {
	if len(g.anchors) > 0 && g.oneIn(6) {
		return pick(g, " ", " ", "   ") + "*" + pick(g, g.anchors...) + g.comment()
	}
	kind := g.IntN(6 + 5*min(depth, 1))
	if g.oneIn(5) {
		name := fmt.Sprint("p", g.IntN(4))
		is := func(s string) bool { return s == name }
		g.anchors, g.maps = slices.DeleteFunc(g.anchors, is), slices.DeleteFunc(g.maps, is)
		text = " &" + name
		defer func() {
			if !strings.Contains(text[2:], "&"+name) {
				if g.anchors = append(g.anchors, name); kind >= 8 {
					g.maps = append(g.maps, name)
				}
			}
		}()
	}
	margin := "\n" + strings.Repeat(" ", indent+g.indent)
	block, inner := g.mapping, indent+g.indent
	switch kind {
	case 0, 1:
		return text + " " + g.scalar() + g.comment() + pick(g, "", "", "", margin+"# below")
	case 2:
		return text + pick(g, "", " ~", " null", " []", " {}", "  ~", " [ ]") + g.comment()
	case 3:
		return text + " " + pick(g, "|", "|-", "|+", ">", ">-") + g.comment() + margin + "one:a" + margin + "two b" +
			pick(g, "", "\n", margin+"  # more") + margin + "three#"
	case 4:
		q := pick(g, "", "'", `"`)
		return text + " " + q + "one" + margin + "two\n" + margin + "three" + q + g.comment()
	case 5:
		return text + " " + g.flow(margin, 2) + g.comment()
	case 6, 7:
		block, inner = g.list, indent+g.sequence
	}
	if inList {
		if inner = indent + g.dash; text == "" && !g.oneIn(5) {
			return strings.Repeat(" ", g.dash-1) + block(inner, depth-1)
		}
	}
	return text + g.comment() + g.line(inner) + block(inner, depth-1)
}

func (g *generator) scalar() string {
	return pick(g, "nginx:1.27", "a b", "é😀", `"dq"`, `"\x41\t"`, "'it''s'", `""`, "12", "1.5", "true", "!!str s")
}

func (g *generator) flow(margin string, depth int) string {
	isMap := g.oneIn(2)
	var entries []string
	for range 1 + g.IntN(3) {
		entry := pick(g, g.scalar(), g.scalar(), g.scalar(), "~", "[]")
		switch {
		case depth > 0 && g.oneIn(4):
			entry = g.flow(margin+"  ", depth-1)
		case len(g.anchors) > 0 && g.oneIn(5):
			entry = "*" + pick(g, g.anchors...)
		}
		if isMap {
			entry = g.key() + ": " + entry
		}
		entries = append(entries, entry)
	}
	form := pick(g, [3]string{"", ", ", ""}, [3]string{" ", ",", " "}, [3]string{margin + " ", "," + margin + " ", margin},
		[3]string{" # c" + margin, ", # c" + margin, ", # c" + margin})
	text := form[0] + strings.Join(entries, form[1]) + form[2]
	if isMap {
		return "{" + text + "}"
	}
	return "[" + text + "]"
}

var awkwardStrings = []string{
	"", " ", "x", "a b", " a", "a ", "yes", "No", "on", "y", "1", "1e3", "0o7", "0x1F", "1_000", "1:30", "2001-01-01", "~", "null", "<<", "=",
	".inf", "-", "- a", "---", "...", "?", "a: b", "a:", "a #b", "#", "a,b", "[", "}", "*a", "&a", "!a", "|", "'", `"`, `\`, "%", "@", "é😀",
	"\n", "a\n", "a\nb", "a\n\nb\n", "a\n\n", " a\nb", "a\n b\n", "a\n \n", "a\n#b", "a\n\tb", "a\r\nb", "\t", "\x00\x7f", "\u0085\u2028\uFEFF",
}

// tree makes a random value.
func (g *generator) tree(depth int) *Node {
	var n *Node
	switch g.IntN(5 + 3*min(depth, 1)) {
	case 0:
		return pick(g, Int(-7), &Node{kind: Scalar, typ: boolType, content: textContent("true")}, NullAs("~"), NullAs(""), List(), Map())
	case 5:
		for range 1 + g.IntN(2) {
			n = n.WithItems(append(n.Items(), g.tree(depth-1)))
		}
	case 6, 7:
		for range 1 + g.IntN(3) {
			n = n.With(pick(g, awkwardStrings...), g.tree(depth-1))
		}
	default:
		return String(pick(g, awkwardStrings...))
	}
	return n
}

// walk rebuilds n, changing a value here and there.
func (g *generator) walk(n *Node, change func(*Node) *Node) *Node {
	if g.oneIn(4) {
		return n
	}
	for key, v := range n.Fields() {
		n = n.With(key, g.walk(v, change))
	}
	if n.Kind() == Sequence {
		items := slices.Clone(n.Items())
		for i := range items {
			items[i] = g.walk(items[i], change)
		}
		n = n.WithItems(items)
	}
	if g.oneIn(4) {
		return change(n)
	}
	return n
}

// anyChange makes a change of any sort.
func (g *generator) anyChange(n *Node) *Node {
	items := slices.Clone(n.Items())
	switch {
	case g.oneIn(4):
	case n.IsString():
		runes := []rune(n.Text())
		from := g.IntN(len(runes) + 1)
		to := min(len(runes), from+g.IntN(3))
		return String(string(runes[:from]) + pick(g, awkwardStrings...) + string(runes[to:]))
	case n.Kind() == Mapping && n.Len() > 0 && g.oneIn(2):
		return n.With(n.kids()[2*g.IntN(n.Len())].text(), nil)
	case n.Kind() == Mapping:
		return n.derive(Mapping, slices.Insert(slices.Clone(n.kids()), 2*g.IntN(n.Len()+1), String("k"+pick(g, awkwardStrings...)), g.tree(2)))
	case len(items) > 0:
		g.Shuffle(g.IntN(len(items)+1), func(i, j int) { items[i], items[j] = items[j], items[i] })
		items[g.IntN(len(items))] = pick(g, nil, items[0], g.tree(1))
		return n.WithItems(slices.Insert(items, g.IntN(len(items)+1), pick(g, nil, g.tree(2))))
	}
	return g.tree(2)
}

// growth makes a change of the sort that berth makes and takes back.
func (g *generator) growth(n *Node) *Node {
	g.keys++
	word := String(fmt.Sprint("new", g.keys))
	addition := pick(g, word, List(Map(Field{"key", word}, Field{"n", Int(1)})), Map(Field{"note", String(word.text() + "\nmore")}))
	switch {
	case n.Kind() == Null:
		return addition
	case n.Kind() == Mapping:
		return n.With(word.text(), addition)
	case n.Kind() == Sequence:
		return n.WithItems(append(n.Items(), addition))
	case strings.Contains(n.Text(), "two"):
		text := strings.Replace(n.Text(), "two", "two@"+word.text(), 1)
		end := lineEnd(text, 0)
		return String(text[:end] + "\nmore" + text[end:])
	case n.IsString() && n.Text() != "":
		return String(n.Text() + word.text())
	}
	return n
}

func (g *generator) change(docs []*Node, change func(*Node) *Node) []*Node {
	changed := make([]*Node, len(docs))
	for i, doc := range docs {
		changed[i] = g.walk(doc, change)
	}
	return changed
}
