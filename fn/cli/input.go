package cli

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/resource"
)

// readInputs reads the manifests.
func (c *command) readInputs() {
	var reader files.Reader
	if c.policy != nil && c.policy.File != "" {
		reader.Skip(c.policy.File)
	}
	if c.lockPath != "" {
		reader.Skip(c.lockPath)
	}
	for _, path := range c.paths {
		switch {
		case path == stdinPath:
			reader.Keep(c.readStdin())
		case files.IsKustomization(path):
			reader.Keep(c.build(path))
		default:
			reader.Add(path)
		}
	}
	for _, err := range reader.Errors {
		c.fail(report.InvalidResource, err)
	}
	for _, path := range reader.Templates {
		c.results.Warnf(report.Skipped, inFile(path), "passed over, since it looks like a template: give berth what it renders to")
	}
	for _, path := range reader.Kustomizations {
		c.results.Warnf(report.Skipped, inFile(path), "passed over, since it is a kustomization: name this folder to have it built")
	}

	c.inputs = reader.Files
	for _, f := range c.inputs {
		c.items = append(c.items, f.Resources...)
	}
	if c.ok() && !slices.ContainsFunc(c.items, func(r *resource.Resource) bool { return r.IsKRM() && !r.IsLocal() }) {
		where := strings.Join(c.paths, ", ")
		if where == stdinPath {
			where = "standard input"
		}
		c.results.Errorf(report.InvalidResource, report.Place{}, "there are no Kubernetes resources in %s: name the files or folders that hold the manifests, or pipe them in", where)
	}
}

func (c *command) readStdin() (*files.File, error) {
	text, err := engine.Read(c.Context(), c.InOrStdin())
	if err != nil {
		return nil, err
	}
	return files.Parse("standard input", []byte(text))
}
