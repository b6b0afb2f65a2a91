package appset

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// parameters fill a template in. For a Go template they are nested, as in {{.path.basename}}. Otherwise
// each is a text under a name with dots, as in {{path.basename}}.
type parameters = map[string]any

// maxApplications bounds what a set, and each generator in it, may give.
const maxApplications = 10_000

// costOfParameters is what each result of a generator takes from the budget of the set's templates.
const costOfParameters = 256

var errTooMany = problem.Errorf("it gives more than %d, which is berth's limit", maxApplications).Fix("split the set")

// services names what the generators ask that berth does not run.
var services = map[string]problem.Words{
	"clusterDecisionResource": "the status of a resource in the cluster",
	"plugin":                  "a plugin",
	"pullRequest":             "a Git host for its pull requests",
	"scmProvider":             "a Git host for its repositories",
}

// generate runs an entry of generators, and applies its selector.
func (e *expander) generate(entry *fieldpath.Path) ([]parameters, *gap) {
	var all []parameters
	for kind := range entry.Node.Fields() {
		generated, failed := e.run(entry.Key(kind))
		if failed != nil {
			return nil, failed
		}
		all = append(all, generated...)
	}
	if len(all) > maxApplications {
		return nil, broken(entry, errTooMany)
	}
	// A matrix runs its second generator many times, and a selector may then drop all that it gives.
	if err := e.templates.runner.Spend(costOfParameters * (1 + len(all))); err != nil {
		return nil, broken(entry, err)
	}
	selector := entry.Key("selector")
	if !selector.IsSet() {
		return all, nil
	}
	matches, err := newSelector(selector.Node)
	if err != nil {
		return nil, broken(selector, err)
	}
	return slices.DeleteFunc(all, func(params parameters) bool { return !matches(flattened(params)) }), nil
}

// run runs one generator. The table of fields reports a kind that berth does not know.
func (e *expander) run(generator *fieldpath.Path) ([]parameters, *gap) {
	if !generator.IsSet() {
		return nil, nil
	}
	kind := generator.Field()
	switch kind {
	case "list":
		return e.list(generator)
	case "git":
		return e.git(generator)
	case "clusters":
		return e.listClusters(generator)
	case "matrix":
		return e.matrix(generator)
	case "merge":
		return e.merge(generator)
	}
	if services[kind] == "" {
		return nil, nil
	}
	why := problem.Errorf("this generator asks %s, so berth cannot tell which Applications it gives", services[kind]).
		Fix("list them in a generator that reads this repository, or excuse it in the policy's ignore")
	return nil, &gap{cause: report.Generator, at: generator, part: kind, problem: why}
}

func (e *expander) list(generator *fieldpath.Path) ([]parameters, *gap) {
	var all []parameters
	for _, element := range generator.Key("elements").Items() {
		params, err := e.element(element.Node)
		if err != nil {
			return nil, broken(element, err)
		}
		all = append(all, params)
	}
	var more []parameters
	isNull := func(params parameters) bool { return params == nil }
	text := generator.Key("elementsYaml")
	if yaml.Unmarshal([]byte(text.Node.Text()), &more) != nil || slices.ContainsFunc(more, isNull) {
		return nil, broken(text, problem.Errorf("this is no list of maps in YAML"))
	}
	return append(all, more...), nil
}

// element returns the parameters for an element of a list generator.
func (e *expander) element(n *yamledit.Node) (parameters, error) {
	params := parameters{}
	if n.Kind() != yamledit.Mapping || json.Unmarshal([]byte(n.JSON()), &params) != nil {
		return nil, problem.Errorf("the element is no map")
	}
	if e.templates.isGo {
		return params, nil
	}
	if values, ok := params["values"].(parameters); ok {
		delete(params, "values")
		for key, value := range values {
			params["values."+key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if _, isText := params[key].(string); !isText {
			return nil, problem.Errorf("%q is not a string", key).Fix("put it in quotes, or set goTemplate: true")
		}
	}
	return params, nil
}

// addValues adds a generator's values to some parameters. Each value is a template of those.
func (e *expander) addValues(generator *fieldpath.Path, params parameters) *gap {
	values := map[string]string{}
	for key, value := range generator.Node.Get("values").Fields() {
		text, err := e.templates.run(fieldpath.Text(value), params)
		if err != nil {
			return broken(generator.Key("values").Key(key), err)
		}
		values[key] = text
	}
	if len(values) > 0 {
		e.put(params, "values", values)
	}
	return nil
}

// put adds a map of texts to some parameters.
func (e *expander) put(params parameters, name string, texts map[string]string) {
	if e.templates.isGo {
		params[name] = texts
		return
	}
	for key, text := range texts {
		params[name+"."+key] = text
	}
}

// asTexts returns some parameters with each value as it is printed.
func asTexts(params parameters) parameters {
	texts := parameters{}
	for key, value := range params {
		texts[key] = fmt.Sprint(value)
	}
	return texts
}
