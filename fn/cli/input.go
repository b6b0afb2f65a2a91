package cli

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/files"
	"berth.fn/berth/fn/internal/kustomize"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// readInputs reads the manifests.
func (c *command) readInputs() {
	var reader files.Reader
	for _, own := range []string{c.policyPath, c.lockPath} {
		if own != "" {
			reader.Skip(own)
		}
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
	data, err := engine.Read(c.Context(), c.InOrStdin())
	if err != nil {
		return nil, err
	}
	return files.Parse("standard input", data)
}

func (c *command) build(dir string) (*files.File, error) {
	options := c.kustomize
	options.Policy, options.Lock = c.policyPath, c.lockPath
	result, err := kustomize.Build(dir, options)
	if err != nil {
		return nil, err
	}
	if c.policyPath == "" && result.Transformers != nil && c.lockPath != "" {
		// Pinning everything by default is not what this user means.
		t := result.Transformers[len(result.Transformers)-1]
		return nil, &files.Error{Path: dir, Err: errors.New("it has no " + policyFileName + ", but " + t.Config.String() + " in " + t.Dir +
			" configures berth: run the command on that folder, or name a policy file with -c")}
	}
	c.built, c.listsLock = true, c.listsLock || result.ListsLock
	return result.File, nil
}

// runLayers has builds run the berth transformers of their bases, so that the
// command sees what kustomize would pass on.
func (c *command) runLayers() {
	c.kustomize.Run = func(t kustomize.Transformer, items []*resource.Resource) ([]*yamledit.Node, error) {
		layer := &command{Command: c.Command, offline: c.offline, items: items, policyPath: t.Config.File}
		layer.lockPath = defaultLock(t.Dir, t.Config.File)
		job := engine.Job{Policy: layer.loadPolicy(t.Config)}
		if layer.ok() {
			job.Lock = layer.openLock(job.Policy, false)
		}
		var out engine.Outcome
		if layer.ok() {
			out = layer.run(job)
		}
		c.results = append(c.results, slices.DeleteFunc(layer.results, func(r report.Result) bool { return r.Severity == report.Info })...)
		if !c.ok() {
			return nil, errors.New("berth failed in its layer " + filepath.Clean(t.Dir))
		}
		return out.Items, nil
	}
}
