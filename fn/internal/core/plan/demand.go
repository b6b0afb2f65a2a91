package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// demand is a field that limits the nodes of a pod. A node must match one of its terms.
type demand struct {
	at    *fieldpath.Path
	terms []term
}

// term holds requirements that must all be met.
type term struct {
	requirements []requirement
	// namesNode says that the node is already chosen. A label cannot move the pod then, and
	// keeps it from starting if that node lacks it.
	namesNode bool
}

type requirement struct {
	key, operator string
	values        []string
}

// currentLabels leads from each deprecated node label to the one that has the same value.
var currentLabels = map[string]string{
	"beta.kubernetes.io/os":                    "kubernetes.io/os",
	"beta.kubernetes.io/arch":                  "kubernetes.io/arch",
	"beta.kubernetes.io/instance-type":         "node.kubernetes.io/instance-type",
	"failure-domain.beta.kubernetes.io/zone":   "topology.kubernetes.io/zone",
	"failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
}

func currentLabel(key string) string { return cmp.Or(currentLabels[key], key) }

// labelDemand returns the demand that a label has one value.
func labelDemand(at *fieldpath.Path, key, value string) demand {
	return demand{at: at, terms: []term{{requirements: []requirement{{key: key, operator: "In", values: []string{value}}}}}}
}

// olderSpellings returns the author's labels as demands, if they have a second name under which
// the policy could contradict them.
func olderSpellings(selector *fieldpath.Path, authored entries) []demand {
	var demands []demand
	for _, e := range authored {
		for old, current := range currentLabels {
			if e.id == old || e.id == current {
				demands = append(demands, labelDemand(selector.Key(e.id), e.id, e.value.Text()))
			}
		}
	}
	return demands
}

// demandsOf returns what a pod demands of its node, apart from its node selector. A custom
// resource keeps those fields beside the node selector, or in the part itself.
func (w *workload) demandsOf(p *site.Pod) []demand {
	demands := w.demandsIn(p.At, "")
	if selector := p.Fields.Of(config.NodeSelector).At; selector != nil {
		stem, _ := strings.CutSuffix(selector.Field(), "NodeSelector")
		if stem != selector.Field() {
			demands = w.demandsIn(selector.Parent(), stem)
		} else if !selector.Parent().Equal(p.At) {
			demands = append(demands, w.demandsIn(selector.Parent(), "")...)
		}
	}
	if demands == nil && p.Parent != nil && p.Spec.Fallback {
		return w.demandsOf(p.Parent)
	}
	return demands
}

// demandsIn reads the fields of a pod spec from a map. With the stem worker, those are
// workerAffinity and the like.
func (w *workload) demandsIn(spec *fieldpath.Path, stem string) []demand {
	field := func(name string) *fieldpath.Path {
		if stem != "" {
			name = stem + strings.ToUpper(name[:1]) + name[1:]
		}
		return spec.Key(name)
	}
	var demands []demand
	for _, affinity := range []*fieldpath.Path{field("affinity").Key("nodeAffinity"), field("nodeAffinity")} {
		required := affinity.Key("requiredDuringSchedulingIgnoredDuringExecution")
		if terms := required.Node.Get("nodeSelectorTerms").Items(); len(terms) > 0 {
			demands = append(demands, demand{at: required, terms: readTerms(terms...)})
		}
	}
	if at := field("nodeSelectorTerm"); at.Node.Len() > 0 {
		demands = append(demands, demand{at: at, terms: readTerms(at.Node)})
	}
	if at := field("nodeName"); fieldpath.Text(at.Node) != "" {
		demands = append(demands, demand{at: at, terms: []term{{namesNode: true}}})
	}
	if at := field("os").Key("name"); fieldpath.Text(at.Node) != "" {
		demands = append(demands, labelDemand(at, "kubernetes.io/os", at.Node.Text()))
	}
	if at := field("runtimeClassName"); at.IsSet() {
		for _, class := range w.plan.planner.referenced("node.k8s.io", "RuntimeClass", "", at.Node.Text()) {
			for key, value := range class.Node.Get("scheduling").Get("nodeSelector").Fields() {
				demands = append(demands, labelDemand(at, key, fieldpath.Text(value)))
			}
		}
	}
	return demands
}

// readTerms leaves out the empty terms, which match no node.
func readTerms(nodes ...*yamledit.Node) []term {
	var terms []term
	for _, n := range nodes {
		expressions, fields := n.Get("matchExpressions").Items(), n.Get("matchFields").Items()
		var t term
		for _, e := range expressions {
			r := requirement{key: fieldpath.Text(e.Get("key")), operator: fieldpath.Text(e.Get("operator"))}
			for _, value := range e.Get("values").Items() {
				r.values = append(r.values, fieldpath.Text(value))
			}
			t.requirements = append(t.requirements, r)
		}
		// The only field that a term can match is the node's name.
		t.namesNode = slices.ContainsFunc(fields, func(f *yamledit.Node) bool { return f.Get("operator").Text() == "In" })
		if len(expressions)+len(fields) > 0 {
			terms = append(terms, t)
		}
	}
	return terms
}

// allows reports whether a node with some labels, and any others, can meet the demand.
func (d demand) allows(labels entries) bool {
	return slices.ContainsFunc(d.terms, func(t term) bool { return t.allows(labels) })
}

// rulesOut reports whether one more label leaves no node to a pod that had some.
func (d demand) rulesOut(label entry, before entries) bool {
	after := entries{label}.plus(before)
	return d.allows(before) && !slices.ContainsFunc(d.terms, func(t term) bool { return !t.namesNode && t.allows(after) })
}

func (t term) allows(labels entries) bool {
	for _, r := range t.requirements {
		for _, label := range labels {
			if currentLabel(label.id) == currentLabel(r.key) && !r.allows(label.value.Text()) {
				return false
			}
		}
	}
	return true
}

// allows reports whether a label's value meets the requirement. A value that is filled in later may.
func (r requirement) allows(value string) bool {
	isOpen := func(text string) bool { return strings.ContainsAny(text, "${<") }
	if isOpen(value) {
		return r.operator != "DoesNotExist"
	}
	switch r.operator {
	case "In":
		return slices.Contains(r.values, value) || slices.ContainsFunc(r.values, isOpen)
	case "NotIn":
		return !slices.Contains(r.values, value)
	case "DoesNotExist":
		return false
	case "Gt", "Lt":
		number, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return false
		}
		bound, err := strconv.ParseInt(cmp.Or(r.values...), 10, 64)
		return err != nil || r.operator == "Gt" && number > bound || r.operator == "Lt" && number < bound
	}
	return true
}
