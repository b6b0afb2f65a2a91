package appset

import (
	"slices"

	"github.com/jeremywohl/flatten"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// requirement is a condition of a selector. Without values, it asks only that the key is there.
type requirement struct {
	key       string
	values    []string
	isNegated bool
}

// newSelector reads a label selector. That of Kubernetes would not do, since a value may be any text here,
// such as the URL of a cluster.
func newSelector(selector *yamledit.Node) (matches func(texts parameters) bool, err error) {
	var requirements []requirement
	for key, value := range selector.Get("matchLabels").Fields() {
		requirements = append(requirements, requirement{key: key, values: []string{fieldpath.Text(value)}})
	}
	for _, expression := range selector.Get("matchExpressions").Items() {
		r := requirement{key: expression.Get("key").Text()}
		for _, value := range expression.Get("values").Items() {
			r.values = append(r.values, fieldpath.Text(value))
		}
		operator := expression.Get("operator").Text()
		operators := []string{"In", "NotIn"}
		if r.values == nil {
			operators = []string{"Exists", "DoesNotExist"}
		}
		if !slices.Contains(operators, operator) {
			return nil, problem.Errorf("the expression for %q is not valid", r.key).Fix("use In or NotIn with values, and Exists or DoesNotExist without")
		}
		r.isNegated = operator == operators[1]
		requirements = append(requirements, r)
	}
	return func(texts parameters) bool {
		return !slices.ContainsFunc(requirements, func(r requirement) bool { return !r.isMetBy(texts) })
	}, nil
}

func (r requirement) isMetBy(texts parameters) bool {
	text, isThere := texts[r.key].(string)
	hasValue := isThere && (r.values == nil || slices.Contains(r.values, text))
	return hasValue != r.isNegated
}

// flattened returns nested parameters as texts under names such as cluster.zones.0.
func flattened(params parameters) parameters {
	flat, _ := flatten.Flatten(withPlainMaps(params), "", flatten.DotStyle) // It fails only for what is no map.
	return asTexts(flat)
}

// withPlainMaps returns some parameters with each map of texts as one that package flatten looks into.
func withPlainMaps(params parameters) parameters {
	plain := parameters{}
	for key, value := range params {
		switch value := value.(type) {
		case parameters:
			plain[key] = withPlainMaps(value)
		case map[string]string:
			texts := parameters{}
			for name, text := range value {
				texts[name] = text
			}
			plain[key] = texts
		default:
			plain[key] = value
		}
	}
	return plain
}
