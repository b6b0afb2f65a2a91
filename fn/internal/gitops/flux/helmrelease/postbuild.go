package helmrelease

import (
	"errors"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// A Flux Kustomization fills the variables of its postBuild into each resource that it applies.
// This file does the same to a HelmRelease and to the resources that it refers to.

// variables are those of a Flux Kustomization's postBuild.
type variables struct {
	values map[string]variable
	// incomplete says that a ConfigMap or Secret with more of them is not in the repository.
	incomplete bool
}

type variable struct {
	value string
	// uncertain says that the cluster may have another value.
	uncertain bool
	// secret says that the value comes from a Secret.
	secret bool
}

// variables returns nil if Flux substitutes nothing in the unit, as far as is known.
func (s Surroundings) variables() *variables {
	if s.Repository == nil || s.Repository.Deployer == nil {
		return nil
	}
	deployer := s.Repository.Deployer
	postBuild := deployer.Node.Get("spec").Get("postBuild")
	v := &variables{values: map[string]variable{}}
	for _, from := range postBuild.Get("substituteFrom").Items() {
		ref := reference{Kind: from.Get("kind").Text(), Name: from.Get("name").Text(), Namespace: deployer.Namespace}
		found, _ := s.find(deployer, "", ref)
		if len(found) == 1 {
			v.add(found[0])
		} else {
			v.addUnknown()
		}
	}
	for name, value := range postBuild.Get("substitute").Fields() {
		v.values[name] = variable{value: value.Text(), uncertain: chart.HoldsVariable(value.Text())}
	}
	if len(v.values) == 0 && !v.incomplete {
		return nil
	}
	return v
}

// add takes in the keys of a ConfigMap or a Secret.
func (v *variables) add(holder *resource.Resource) {
	for _, field := range []string{"data", "stringData"} {
		for name := range holder.Node.Get(field).Fields() {
			text, _ := textOf(holder, name)
			if isEncrypted(text) {
				v.values[name] = variable{uncertain: true}
			} else {
				v.values[name] = variable{value: text, secret: holder.Kind == "Secret"}
			}
		}
	}
}

// addUnknown is add for a ConfigMap or a Secret that berth does not have. It may set any variable.
func (v *variables) addUnknown() {
	v.incomplete = true
	for name, earlier := range v.values {
		earlier.uncertain = true
		v.values[name] = earlier
	}
}

// substitutable returns a resource as JSON, or "" if Flux has nothing to fill into it. Annotations
// are left out, since they do not affect a chart.
func substitutable(r *resource.Resource) string {
	marker, _ := r.Marker("kustomize.toolkit.fluxcd.io/substitute")
	content := r.Node.With("metadata", r.Node.Get("metadata").With("annotations", nil)).JSON()
	if marker == "disabled" || !strings.Contains(content, "$") {
		return ""
	}
	return content
}

// substituted returns a resource of the release's own unit as kustomize-controller applies it.
func (r *reading) substituted(in *resource.Resource) (*resource.Resource, *chart.Error) {
	if r.Repository == nil {
		r.noteUnknownVariables(in)
		return in, nil
	}
	content := substitutable(in)
	if content == "" || r.postBuild == nil {
		return in, nil
	}
	node, err := r.fillIn(content)
	if err != nil {
		return nil, chart.Errorf(report.InvalidResource, "Flux cannot fill the postBuild variables into %s", in).
			Fix("correct its ${…}, or write $$ for a $ that is to stay")
	}
	out := resource.New(node)
	out.Origin = in.Origin
	return out, nil
}

// variableUse matches ${NAME, but not the escaped $${NAME.
var variableUse = regexp.MustCompile(`(?:^|[^$])\$\{([A-Za-z_]\w*)`)

// noteUnknownVariables is for a resource whose Flux Kustomization berth does not know.
func (r *reading) noteUnknownVariables(in *resource.Resource) {
	if variableUse.MatchString(substitutable(in)) {
		r.Lacks(problem.Errorf("Flux may fill in the ${variables} in %s/%s", in.Kind, in.Name).
			Fix("use `berth compile`, which reads postBuild, or write the values out"))
	}
}

// fillIn substitutes the variables in a resource that is given as JSON. Like Flux it does so in the
// YAML text, so that `replicas: ${N}` becomes a number.
func (r *reading) fillIn(content string) (*yamledit.Node, error) {
	text, err := yaml.JSONToYAML([]byte(content))
	if err != nil {
		return nil, err
	}
	lookUp := func(name string) (value string, isSet bool) { return r.variable(name, content), true }
	filled, err := envsubst.Eval(string(text), lookUp)
	if err != nil {
		return nil, err
	}
	asJSON, err := yaml.YAMLToJSON([]byte(filled))
	if err != nil {
		return nil, err
	}
	stream, err := yamledit.Parse(asJSON)
	if err != nil {
		return nil, err
	}
	if len(stream.Docs()) != 1 {
		return nil, errors.New("the text is not one document")
	}
	return stream.Docs()[0], nil
}

// variable returns the value for one use of a variable in some text.
func (r *reading) variable(name, text string) string {
	v, defined := r.postBuild.values[name]
	if v.secret {
		r.AddSecrets(v.value)
	}
	mayBeSetElsewhere := !defined && r.postBuild.incomplete
	if !v.uncertain && !mayBeSetElsewhere {
		return strings.ReplaceAll(v.value, "\n", "")
	}
	r.Lacks(problem.Errorf("the value of the postBuild variable %s is encrypted or not in the repository", name).Fix(keepValuesHere))
	if v.value == "" && !hasDefault(name, text) {
		return chart.Unknown
	}
	return v.value
}

// hasDefault reports whether a text gives a variable a default value, as ${NAME:=web} does.
func hasDefault(name, text string) bool {
	for _, operator := range []string{":=", ":-", "=", "-"} {
		if strings.Contains(text, "${"+name+operator) {
			return true
		}
	}
	return false
}
