package appset

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/valyala/fasttemplate"

	"berth.fn/berth/fn/internal/gitops/bounded"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// templates fills in the texts of one set. Each string in a template is filled in by itself.
type templates struct {
	// isGo says that they are Go templates. Otherwise each {{name}} stands for a parameter.
	isGo bool
	// runner has the set's options, and strict fails on a parameter that is missing.
	runner, strict *bounded.Runner
}

// options are all that text/template has.
var options = []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}

func newTemplates(spec *yamledit.Node) (*templates, *problem.Error) {
	t := &templates{isGo: spec.Get("goTemplate").Text() == "true"}
	language := bounded.Language{Left: "{{", Right: "}}"}
	if t.isGo {
		language.Functions = functions()
		for _, option := range spec.Get("goTemplateOptions").Items() {
			if !slices.Contains(options, option.Text()) {
				return nil, problem.Errorf("there is no option %q", option.Text()).Fix("write it like missingkey=error")
			}
			language.Options = append(language.Options, option.Text())
		}
	}
	t.runner = bounded.New(language)
	language.Options = []string{"missingkey=error"}
	t.strict = bounded.New(language)
	return t, nil
}

// run fills in one text.
func (t *templates) run(text string, params parameters) (string, error) {
	switch {
	case !strings.Contains(text, "{{"):
		return text, nil
	case t.isGo:
		return t.runner.Run(text, params)
	default:
		return t.substitute(text, params)
	}
}

// substitute leaves a name as it is if no parameter has a text for it.
func (t *templates) substitute(text string, params parameters) (string, error) {
	return fasttemplate.ExecuteFuncStringWithErr(text, "{{", "}}", func(w io.Writer, name string) (int, error) {
		value, ok := params[strings.TrimSpace(name)].(string)
		if !ok {
			value = "{{" + name + "}}"
		}
		if err := t.runner.Spend(len(value)); err != nil {
			return 0, err
		}
		return io.WriteString(w, value)
	})
}

// fill fills in each string and each key of a value. Like Argo CD, it drops the fields that are null.
func (t *templates) fill(n *yamledit.Node, params parameters) (*yamledit.Node, error) {
	if len(params) == 0 {
		return n, nil
	}
	return mapStrings(n, func(text string) (string, error) { return t.run(text, params) })
}

// fillGenerator is fill for the second generator of a matrix. Its values may also use its own parameters,
// so one that the first generator cannot fill in is left for later.
func (t *templates) fillGenerator(entry *yamledit.Node, params parameters) (*yamledit.Node, error) {
	if !t.isGo {
		return t.fill(entry, params)
	}
	postponed := map[string]*yamledit.Node{}
	for kind, generator := range entry.Fields() {
		if values := generator.Get("values"); values != nil {
			postponed[kind] = values
			entry = entry.With(kind, generator.With("values", nil))
		}
	}
	entry, err := t.fill(entry, params)
	if err != nil {
		return nil, err
	}
	for _, kind := range slices.Sorted(maps.Keys(postponed)) {
		values, _ := mapStrings(postponed[kind], func(text string) (string, error) {
			if filled, err := t.strict.Run(text, params); err == nil {
				return filled, nil
			}
			return text, nil // If it has another fault, that shows when it is filled in.
		})
		entry = entry.With(kind, entry.Get(kind).With("values", values))
	}
	return entry, nil
}

// mapStrings returns a value with each string and each key replaced, and without its null fields.
func mapStrings(n *yamledit.Node, replace func(string) (string, error)) (*yamledit.Node, error) {
	switch {
	case n.IsString():
		text, err := replace(n.Text())
		if text == n.Text() {
			return n, err
		}
		return yamledit.String(text), err
	case n.Kind() == yamledit.Sequence:
		items := make([]*yamledit.Node, n.Len())
		for i, item := range n.Items() {
			var err error
			if items[i], err = mapStrings(item, replace); err != nil {
				return nil, err
			}
		}
		return yamledit.List(items...), nil
	case n.Kind() == yamledit.Mapping:
		return mapFields(n, replace)
	default:
		return n, nil
	}
}

func mapFields(n *yamledit.Node, replace func(string) (string, error)) (*yamledit.Node, error) {
	replaced := yamledit.Map()
	for key, value := range n.Fields() {
		if value.Kind() == yamledit.Null {
			continue
		}
		key, err := replace(key)
		if err != nil {
			return nil, err
		}
		value, err := mapStrings(value, replace)
		if err != nil {
			return nil, err
		}
		replaced = replaced.With(key, value)
	}
	return replaced, nil
}
