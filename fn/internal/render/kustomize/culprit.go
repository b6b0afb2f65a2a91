package kustomize

// Some errors of kustomize name no file, since they arise after all files are read. This file searches
// those files for the one at fault.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// culprit returns an error about the line that a diagnosis points to, or nil if there is none. If named
// has the ID of a resource, only that one is searched.
func (t *trace) culprit(d diagnosis, named string) error {
	id := resourceID.FindStringSubmatch(named)
	if id == nil && !d.isRepeatedKey && !d.isWrongShape {
		return nil // There is nothing to search the files for.
	}
	for _, path := range slices.Backward(t.read) { // A patch is read after the resources that it is for.
		if !files.HasManifestExtension(path) {
			continue
		}
		file, err := files.Read(files.Relative(path))
		if err != nil {
			continue // kustomize has read it as something else, such as the content of a ConfigMap.
		}
		for _, r := range file.Resources {
			isOther := id != nil && (r.Kind != id[1] || !strings.HasPrefix(id[2], r.Name+"."))
			if isOther {
				continue
			}
			if found := d.faultIn(r, id != nil); found != nil {
				return &files.Error{Path: file.Path, Err: found}
			}
		}
	}
	return nil
}

// resourceID matches the kind, and the name with what follows it, in kustomize's Deployment.v1.apps/web.[noNs].
var resourceID = regexp.MustCompile(`(\w+)\.\w+\.[\w.\[\]]+/(\S+)`)

// faultIn returns the cause with its line, if it lies in a resource. isNamed says that kustomize blames that resource.
func (d diagnosis) faultIn(r *resource.Resource, isNamed bool) *problem.Error {
	why := d.why
	var at *yamledit.Node
	switch {
	case d.isRepeatedKey:
		at = r.Node.First(func(n *yamledit.Node) *yamledit.Node { return secondValueOf(cmp.Or(d.names...), n) })
	case isNamed:
		at = r.Node
	case d.isWrongShape:
		at = r.Node.First(asTemplate)
		why = problem.Errorf("a value starts with {{, which YAML reads as a map").Fix("put it in quotes, or list what the template renders to")
	}
	if at == nil {
		return nil
	}
	return problem.Errorf("line %d: %v", at.Line(), why).OnLine(at.Line())
}

func secondValueOf(key string, n *yamledit.Node) *yamledit.Node {
	isSeen := false
	for k, value := range n.Fields() {
		if k == key && isSeen {
			return value
		}
		isSeen = isSeen || k == key
	}
	return nil
}

// asTemplate returns a node if it was written as {{ .x }}. That is a map with one key, which is no text.
func asTemplate(n *yamledit.Node) *yamledit.Node {
	for key, value := range n.Fields() {
		if (key == "" || strings.HasPrefix(key, "{")) && value.Text() == "" && n.Len() == 1 {
			return n
		}
	}
	return nil
}
