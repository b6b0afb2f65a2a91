package fluxoperator

import (
	"sync"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/gitops/bounded"
)

// operatorFunctions returns those that the operator gives a template, besides inputs.
var operatorFunctions = sync.OnceValue(func() template.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	// The operator has these two, but berth cannot know what they return in the cluster.
	delete(functions, "randInt")
	delete(functions, "ago")

	functions["slugify"] = func(text string) string { return bounded.Slug(text, 63, true) }
	functions["mustToYaml"] = toYAML
	functions["toYaml"] = toYAML
	return functions
})

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}

// runner runs the templates of one ResourceSet.
type runner struct {
	templates *bounded.Runner
	input     input
}

func newRunner() *runner {
	r := &runner{}
	r.templates = bounded.New(bounded.Language{
		Left:      "<<",
		Right:     ">>",
		Functions: operatorFunctions(),
		Free:      template.FuncMap{"inputs": func() input { return r.input }},
		Options:   []string{"missingkey=error"},
	})
	return r
}

// run returns what a template gives for each input.
func (r *runner) run(text string, inputs []input) ([]string, error) {
	var outputs []string
	for _, r.input = range inputs {
		output, err := r.templates.Run(text, nil)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}
