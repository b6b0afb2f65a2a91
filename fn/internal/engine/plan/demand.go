package plan

// A node label that the policy adds must not contradict what the pod demands of its node already,
// or no node would be left for it. For example, a pod whose node affinity requires "pool In [db]"
// cannot take the label pool=web. This file reads those demands, and nodeselector.go withholds
// the labels.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// demand is a field that limits the nodes of a pod, in the form of a node affinity. A node must
// match at least one of the terms.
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

// requirement is one of a term's matchExpressions, such as {key: pool, operator: In, values: [db]}.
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

// currentLabel returns the successor of a deprecated node label, and any other key unchanged.
func currentLabel(key string) string { return cmp.Or(currentLabels[key], key) }

// labelDemand returns the demand that a label has one value.
func labelDemand(at *fieldpath.Path, key, value string) demand {
	hasValue := requirement{key: key, operator: "In", values: []string{value}}
	return demand{at: at, terms: []term{{requirements: []requirement{hasValue}}}}
}

// demandsOfAliasedLabels returns a demand for each of the author's labels that has both a deprecated
// and a current key. The policy never overwrites an authored key, but its kubernetes.io/os=linux
// would still contradict the author's beta.kubernetes.io/os=windows.
func demandsOfAliasedLabels(selector *fieldpath.Path, authored entries) []demand {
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
		prefix, hasPrefix := strings.CutSuffix(selector.Field(), "NodeSelector")
		if hasPrefix {
			// A field such as workerNodeSelector is for the same pods as workerAffinity.
			demands = w.demandsIn(selector.Parent(), prefix)
		} else if !selector.Parent().Equal(p.At) {
			demands = append(demands, w.demandsIn(selector.Parent(), "")...)
		}
	}
	inheritsFromParent := p.Parent != nil && p.Spec.Fallback
	if demands == nil && inheritsFromParent {
		return w.demandsOf(p.Parent)
	}
	return demands
}

// demandsIn returns the demands in a map that has fields of a pod spec. With the prefix worker, it
// reads workerAffinity in place of affinity, and so on.
func (w *workload) demandsIn(spec *fieldpath.Path, prefix string) []demand {
	field := func(name string) *fieldpath.Path {
		if prefix != "" {
			name = prefix + strings.ToUpper(name[:1]) + name[1:]
		}
		return spec.Key(name)
	}
	var demands []demand
	for _, affinity := range []*fieldpath.Path{field("affinity").Key("nodeAffinity"), field("nodeAffinity")} {
		required := affinity.Key("requiredDuringSchedulingIgnoredDuringExecution")
		terms := required.Node.Get("nodeSelectorTerms").Items()
		if len(terms) > 0 {
			demands = append(demands, demand{at: required, terms: readTerms(terms...)})
		}
	}
	oneTerm := field("nodeSelectorTerm")
	if oneTerm.Node.Len() > 0 {
		demands = append(demands, demand{at: oneTerm, terms: readTerms(oneTerm.Node)})
	}
	nodeName := field("nodeName")
	if fieldpath.Text(nodeName.Node) != "" {
		demands = append(demands, demand{at: nodeName, terms: []term{{namesNode: true}}})
	}
	osName := field("os").Key("name")
	if fieldpath.Text(osName.Node) != "" {
		demands = append(demands, labelDemand(osName, "kubernetes.io/os", osName.Node.Text()))
	}
	return append(demands, w.demandsOfRuntimeClass(field("runtimeClassName"))...)
}

// demandsOfRuntimeClass returns the node selector of the RuntimeClass that a field names.
func (w *workload) demandsOfRuntimeClass(name *fieldpath.Path) []demand {
	if !name.IsSet() {
		return nil
	}
	var demands []demand
	for _, class := range w.plan.pkg.referenced("node.k8s.io", "RuntimeClass", "", name.Node.Text()) {
		for key, value := range class.Node.Get("scheduling").Get("nodeSelector").Fields() {
			demands = append(demands, labelDemand(name, key, fieldpath.Text(value)))
		}
	}
	return demands
}

// readTerms parses nodeSelectorTerms. It leaves out the empty terms, which match no node.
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

// rulesOut reports whether the demand can be met with the labels so far, but not with one more. A
// term that names its node counts as not met then, since berth cannot know that node's labels.
func (d demand) rulesOut(label entry, soFar entries) bool {
	withLabel := entries{label}.plus(soFar)
	isStillMet := func(t term) bool { return !t.namesNode && t.allows(withLabel) }
	return d.allows(soFar) && !slices.ContainsFunc(d.terms, isStillMet)
}

// allows reports whether none of the labels contradicts one of the term's requirements.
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

// allows reports whether a label's value meets the requirement. A placeholder such as ${POOL} is
// filled in later, so it is assumed to have a value that does.
func (r requirement) allows(value string) bool {
	isPlaceholder := func(text string) bool { return strings.ContainsAny(text, "${<") }
	if isPlaceholder(value) {
		return r.operator != "DoesNotExist"
	}
	switch r.operator {
	case "In":
		return slices.Contains(r.values, value) || slices.ContainsFunc(r.values, isPlaceholder)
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
		if err != nil {
			return true // The bound is no number that berth could compare with.
		}
		if r.operator == "Gt" {
			return number > bound
		}
		return number < bound
	}
	return true // The operator is Exists, which any value meets, or is unknown.
}
