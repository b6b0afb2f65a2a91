package locate

import (
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Read returns the policy in a file. It reads each file once, so that all units of a policy, and
// all policies that extend it, have the very same document.
func (f *Finder) Read(path string) (*resource.Resource, report.Results) {
	resolved := files.Resolve(path)
	if doc, ok := f.documents[resolved]; ok {
		return doc, nil
	}
	file, err := files.Read(path)
	if err != nil {
		return nil, render.Failure(report.InvalidConfig, err)
	}
	if len(file.Resources) != 1 || file.Resources[0].Node.Len() == 0 {
		return nil, notOnePolicy(file)
	}
	if f.documents == nil {
		f.documents = map[string]*resource.Resource{}
	}
	f.documents[resolved] = file.Resources[0]
	return file.Resources[0], nil
}

func notOnePolicy(file *files.File) report.Results {
	found := "none"
	if len(file.Resources) > 1 {
		found = report.Count(len(file.Resources), "document")
	}
	var results report.Results
	results.Errorf(report.InvalidConfig, report.InFile(file.Path), "a policy file holds one %s or ConfigMap and nothing else, but this has %s", config.PolicyKind, found).
		Fix("`berth init` writes one")
	return results
}

// readNamed returns the policy of -c. If the kustomization lists it, it may share its file with
// other transformers.
func (f *Finder) readNamed(listed []kustomize.Transformer) (*resource.Resource, report.Results) {
	doc, results := f.Read(f.Policy)
	if doc != nil {
		return doc, nil
	}
	var inFile []*resource.Resource
	for _, t := range listed {
		if files.Resolve(t.Config.File) == files.Resolve(f.Policy) {
			inFile = append(inFile, t.Config)
		}
	}
	if len(inFile) == 1 {
		return inFile[0], nil
	}
	return nil, results
}

// shared returns a listed policy as the document that other units have, if they can find it too.
func (f *Finder) shared(listed *resource.Resource) *resource.Resource {
	if filepath.Base(listed.File) != PolicyFile {
		return listed
	}
	// The file cannot be read as a policy if it also holds other transformers.
	doc, _ := f.Read(listed.File)
	if doc == nil {
		return listed
	}
	return doc
}

// HasRead reports whether the policy in a file has been found for some path, or as a parent.
func (f *Finder) HasRead(path string) bool { return f.documents[files.Resolve(path)] != nil }

// Candidates returns the resources among which to look for the policies that one refers to: those
// in the folders above it, and then some others. Of two with one name, the nearer is taken.
func (f *Finder) Candidates(policy *resource.Resource, others []*resource.Resource) ([]*resource.Resource, report.Results) {
	if policy == nil || policy.File == "" || policy.Node.Get("spec").Get("extends") == nil {
		return others, nil
	}
	var above []*resource.Resource
	var results report.Results
	isTaken := func(r *resource.Resource) bool {
		return slices.ContainsFunc(above, func(nearer *resource.Resource) bool { return nearer.Name == r.Name })
	}
	for _, path := range f.Above(FolderServedBy(policy.File)) {
		doc, failures := f.Read(path)
		results = append(results, failures...)
		if doc != nil && files.Resolve(path) != files.Resolve(policy.File) && !isTaken(doc) {
			above = append(above, doc)
		}
	}
	return slices.Concat(above, slices.DeleteFunc(slices.Clone(others), isTaken)), results
}
