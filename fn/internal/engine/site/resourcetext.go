package site

import (
	"strings"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file searches the resources that a string holds as YAML or JSON text:
//
//	kind: ConfigMap
//	data:
//	  job.yaml: |
//	    apiVersion: batch/v1
//	    kind: Job
//
// Each gets a search and a Workload of its own, whose paths start with data["job.yaml"][doc=0].
// The policy asks for that with an embedded entry: an element of its list "embedded" that names the
// string, such as {configMapKey: job.yaml}.

// maxTextDepth limits how often a resource in a string may itself hold a resource in a string.
const maxTextDepth = 3

// nesting says how a resource is embedded as text in others. It is zero for the outermost one.
type nesting struct {
	// depth is the number of strings around the resource.
	depth int
	// missingEntries are the embedded entries that the policy lacks to reach the resource. Any
	// advice about a string in the resource must include them. For example, a Job may stand in the
	// key job.yaml of a ConfigMap, and have an image in a variable. An entry for the variable then
	// works only together with the entry {configMapKey: job.yaml}.
	missingEntries []*yamledit.Node
}

// isInUnnamedText reports whether the resource lies in a string that no embedded entry names.
func (n *nesting) isInUnnamedText() bool { return n.missingEntries != nil }

// addResourcesIn adds the resources in a string that an embedded entry names. If there are any, it
// claims the string, so that no other entry or step reads it again.
func (s *search) addResourcesIn(at *fieldpath.Path) {
	if s.claims.has(at) {
		return
	}
	workloads := s.searchText(at, s.missingEntries)
	if workloads == nil {
		return
	}
	if isPatch(at) {
		// A pull policy or toleration added to a patch would replace the one in the patched
		// resource, so only images are edited.
		for _, w := range workloads {
			w.dropPods()
		}
	}
	s.textWorkloads = append(s.textWorkloads, workloads...)
	s.claims.add(at)
}

// searchUnnamedText searches the resources in a string that no embedded entry names. It returns
// their workloads, and the advice to add such an entry. Both are nil if there are no resources.
func (s *search) searchUnnamedText(at *fieldpath.Path) (workloads []*Workload, advice *yamledit.Node) {
	if !mayHoldResources(at) {
		return nil, nil
	}
	entry := s.embeddedEntryForString(at)
	workloads = s.searchText(at, s.withMissingEntries(entry))
	if workloads == nil {
		return nil, nil
	}
	return workloads, s.embeddedAdvice(entry)
}

// isPatch reports whether a string's key is "patch", or it has action: patch beside it.
func isPatch(at *fieldpath.Path) bool {
	return at.Field() == "patch" || textOf(at.Parent().Node, "action") == "patch"
}

// mayHoldResources is a quick test that saves parsing most strings.
func mayHoldResources(at *fieldpath.Path) bool { return strings.Contains(at.Node.Text(), "apiVersion") }

// searchText searches the resources in a string, and returns their workloads. missingEntries are
// the embedded entries that the policy lacks to reach them. Text that is past one of the parser's
// limits has no documents, and is listed as invalid.
func (s *search) searchText(at *fieldpath.Path, missingEntries []*yamledit.Node) []*Workload {
	if s.depth == maxTextDepth || !mayHoldResources(at) {
		return nil
	}
	docs, err := at.Documents()
	if err != nil {
		s.addInvalid(InvalidValue{At: at, Limit: err})
	}
	isEncrypted := isEncryptedText(at.Node.Text())
	inner := nesting{depth: s.depth + 1, missingEntries: missingEntries}

	var workloads []*Workload
	var visit func(docs []*fieldpath.Path)
	visit = func(docs []*fieldpath.Path) {
		for _, doc := range docs {
			r := resource.New(doc.Node)
			if r.IsList() {
				visit(doc.Key("items").Items())
			} else if r.IsKRM() {
				r.Encrypted = isEncrypted
				workloads = append(workloads, s.finder.find(r, doc, inner)...)
			}
		}
	}
	visit(docs)
	return workloads
}
