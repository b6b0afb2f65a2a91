package fieldpath

import (
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/problem"
)

const (
	// usualSteps is enough steps for most patterns.
	usualSteps = 8
	// indexBits is the size of the largest position that a Path can hold.
	indexBits = 31
)

// Parse compiles a pattern. See [Pattern] for the syntax.
func Parse(text string) (Pattern, error) {
	if text == "" {
		return Pattern{}, problem.Errorf("the path is empty").Fix("write one such as spec.template.spec")
	}
	steps := make([]step, 0, usualSteps)
	anyDepths := 0
	p := parser{text: text, rest: text}
	for p.rest != "" {
		unread := p.rest
		next, ok := p.step()
		if !ok {
			return Pattern{}, problem.Errorf("cannot read the path from %q on", unread).
				Fix(`write keys joined by dots, [] for each element of a list, and ["a.b"] for a key with dots`)
		}
		if next.kind == anyDepth {
			anyDepths++
		}
		steps = append(steps, next)
	}
	// Each ** multiplies the cost of a search by the depth of the tree.
	if anyDepths > 1 {
		return Pattern{}, problem.Errorf("a path takes one ** at most").Fix("split it into several paths")
	}
	return Pattern{text: text, steps: steps}, nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	*p, err = Parse(string(text))
	return err
}

// A parser reads a pattern from left to right. Each method reports whether what it reads was there.
type parser struct {
	text string
	rest string // the part that has not been read
}

func (p *parser) accept(prefix string) bool {
	rest, found := strings.CutPrefix(p.rest, prefix)
	p.rest = rest
	return found
}

func (p *parser) step() (step, bool) {
	isFirst := p.rest == p.text
	if p.accept("[") {
		s, ok := p.inBrackets()
		return s, ok && p.accept("]")
	}
	if !isFirst && !p.accept(".") {
		return step{}, false
	}
	switch {
	case p.accept("**"):
		return step{kind: anyDepth}, true
	case p.accept("*"):
		return step{kind: anyKey}, true
	case p.accept("{"):
		return p.alternatives()
	}
	key := p.word()
	return step{kind: givenKeys, names: []string{key}}, key != ""
}

// alternatives reads what follows the opening brace in {a,b}.
func (p *parser) alternatives() (step, bool) {
	s := step{kind: givenKeys}
	for {
		key := p.word()
		if key == "" {
			return step{}, false
		}
		s.names = append(s.names, key)
		if !p.accept(",") {
			return s, p.accept("}")
		}
	}
}

// inBrackets reads what stands between [ and ].
func (p *parser) inBrackets() (step, bool) {
	switch {
	case strings.HasPrefix(p.rest, "]"):
		return step{kind: anyItem}, true
	case strings.HasPrefix(p.rest, `"`):
		key, ok := p.name()
		return step{kind: givenKeys, names: []string{key}}, ok
	case p.accept("name="):
		name, ok := p.name()
		return step{kind: itemNamed, names: []string{name}}, ok
	case p.accept("doc="):
		index, ok := p.index()
		return step{kind: documentAt, index: index}, ok
	}
	index, ok := p.index()
	return step{kind: itemAt, index: index}, ok
}

// word reads the characters that need no quotes, which may be none.
func (p *parser) word() string {
	word := plainPrefix(p.rest)
	p.rest = p.rest[len(word):]
	return word
}

// name reads a word, or a string that is quoted as in Go.
func (p *parser) name() (string, bool) {
	word := p.word()
	if word != "" {
		return word, true
	}
	quoted, err := strconv.QuotedPrefix(p.rest)
	if err != nil {
		return "", false
	}
	p.rest = p.rest[len(quoted):]
	name, err := strconv.Unquote(quoted)
	return name, err == nil
}

func (p *parser) index() (int, bool) {
	index, err := strconv.ParseUint(p.word(), 10, indexBits)
	return int(index), err == nil
}
