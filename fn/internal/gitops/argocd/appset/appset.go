// Package appset works out the Applications that Argo CD makes of an ApplicationSet.
//
// Each of the set's generators gives a list of parameters, and each of those fills the template in once.
package appset

import (
	"cmp"
	"sync"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// expander is the state of expanding one set.
type expander struct {
	applications []*resource.Resource
	warnings     report.Results

	set       *resource.Resource
	spec      *fieldpath.Path
	cluster   gitops.Cluster
	templates *templates
	// clusters returns those that Argo CD deploys to.
	clusters       func() knownClusters
	generatedFiles func() []string
}

// Expand returns the Applications of a set, which must be as it is applied. The warnings say why Argo CD
// may make more, or others. For a generator that berth cannot run, it returns the template: see [IsUnfilled].
func Expand(set *resource.Resource, cluster gitops.Cluster) ([]*resource.Resource, report.Results) {
	e := &expander{set: set, spec: fieldpath.Root(set.Node).Key("spec"), cluster: cluster}
	e.clusters = sync.OnceValue(e.findClusters)
	e.generatedFiles = sync.OnceValue(e.findGeneratedFiles)
	var invalid *problem.Error
	e.templates, invalid = newTemplates(e.spec.Node)
	if invalid != nil {
		e.report(broken(e.spec.Key("goTemplateOptions"), invalid))
		return nil, e.warnings
	}
	for _, generator := range e.spec.Key("generators").Items() {
		template := underlay(ownTemplate(generator.Node), e.spec.Node.Get("template"))
		if failed := e.expand(generator, template); failed != nil {
			e.report(failed)
			unfilled := e.application(template)
			unfilled.Unfilled = errUnfilled
			e.applications = append(e.applications, unfilled)
		}
	}
	return e.applications, e.warnings.Distinct()
}

var errUnfilled = problem.Errorf("berth cannot run its generator")

// IsUnfilled reports whether an Application is only a template, which stands for any number of them.
func IsUnfilled(application *resource.Resource) bool { return application.Unfilled == errUnfilled }

// gap is something that keeps berth from knowing what a generator gives.
type gap struct {
	cause report.Cause
	at    *fieldpath.Path
	// part tells the generators of a set apart in an entry of the policy's ignore list.
	part    string
	problem *problem.Error
}

// broken returns the gap for something on which Argo CD fails too.
func broken(at *fieldpath.Path, err error) *gap {
	why := problem.Errorf("Argo CD cannot make its Applications: %v", err)
	if why.Remedy == "" {
		why = why.Fix("correct it")
	}
	return &gap{cause: report.BrokenTemplate, at: at, problem: why}
}

func (e *expander) report(g *gap) {
	e.warnings.Warnf(g.cause, report.Place{Resource: e.set, Field: g.at.String(), Part: g.part}, "%v", g.problem)
}

// expand adds the Applications of one of the set's own generators.
func (e *expander) expand(generator *fieldpath.Path, template *yamledit.Node) *gap {
	all, failed := e.generate(generator)
	if failed != nil {
		return failed
	}
	for _, params := range all {
		if len(e.applications) >= maxApplications {
			return broken(generator, errTooMany)
		}
		filled, err := e.templates.fill(template, params)
		if err != nil {
			return broken(e.spec.Key("template"), err)
		}
		filled, err = e.patched(filled, params)
		if err != nil {
			return broken(e.spec.Key("templatePatch"), err)
		}
		e.applications = append(e.applications, e.application(filled))
	}
	return nil
}

// ownTemplate returns the template that a generator has of its own, or nil.
func ownTemplate(generator *yamledit.Node) *yamledit.Node {
	var template *yamledit.Node
	for _, settings := range generator.Fields() {
		template = cmp.Or(template, settings.Get("template"))
	}
	return template
}

// underlay gives a generator's template what it lacks of the set's. A list is taken from one of the two
// as a whole, and so is valuesObject.
func underlay(own, shared *yamledit.Node) *yamledit.Node {
	if gitops.IsZero(own) {
		return shared
	}
	if own.Kind() != yamledit.Mapping {
		return own
	}
	for key, value := range shared.Fields() {
		if key != "valuesObject" || own.Get(key) == nil {
			own = own.With(key, underlay(own.Get(key), value))
		}
	}
	return own
}

// patched applies the set's templatePatch. It is a strategic merge patch, but the spec of an Application
// has no list that is merged.
func (e *expander) patched(application *yamledit.Node, params parameters) (*yamledit.Node, error) {
	text, err := e.templates.run(e.spec.Node.Get("templatePatch").Text(), params)
	if err != nil {
		return nil, err
	}
	stream, err := yamledit.Parse(text)
	if err != nil {
		return nil, problem.Errorf("what the patch gives is not valid YAML: %v", err).OnLine(0)
	}
	if len(stream.Docs()) == 0 || stream.Docs()[0].Kind() == yamledit.Null {
		return application, nil
	}
	if stream.Docs()[0].Kind() != yamledit.Mapping {
		return nil, problem.Errorf("what the patch gives is no map")
	}
	patched := gitops.MergePatch(application, stream.Docs()[0].WithOldBooleans())
	// Argo CD lets no patch change the project.
	return patched.With("spec", patched.Get("spec").With("project", application.Get("spec").Get("project"))), nil
}

// application returns the Application for a template. Results about it have the lines of the set's template.
func (e *expander) application(template *yamledit.Node) *resource.Resource {
	metadata := template.Get("metadata").With("namespace", e.set.Node.Get("metadata").Get("namespace"))
	node := yamledit.Map().With("apiVersion", yamledit.String(e.set.APIVersion)).With("kind", yamledit.String("Application"))
	made := resource.New(node.With("metadata", metadata).With("spec", template.Get("spec")))
	made.Set = e.set
	made.Origin = e.set.Origin
	made.Document = cmp.Or(e.set.Document.Get("spec").Get("template"), e.set.Document)
	made.Secrets = e.set.Secrets
	made.Unfilled = e.set.Unfilled
	return made
}
