package render

import (
	"context"
	"io"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
)

// Stdin stands for standard input among paths.
const Stdin = "-"

// Paths renders what a command line names: files, folders of files, kustomizations and standard input.
type Paths struct {
	Paths []string
	Stdin io.Reader
	// Skip are files that are no manifests although they may lie among them, such as the policy.
	Skip []string
	// Cache is as in Manifests.
	Cache *kustomize.Cache
	// Kustomization returns the renderer for a path that holds a kustomization.
	Kustomization func(dir string) Renderer
}

// Render reads the paths in order. It is an error if they hold nothing for a cluster.
func (p Paths) Render(ctx context.Context) Output {
	var reader files.Reader
	for _, path := range p.Skip {
		reader.Skip(path)
	}
	var builds []*kustomize.Result
	for _, path := range p.Paths {
		switch {
		case path == Stdin:
			reader.Keep(p.readStdin(ctx))
		case files.IsKustomization(path):
			built := p.Kustomization(path).Render(ctx)
			builds = append(builds, built.Builds...)
			reader.Files = append(reader.Files, built.Files...)
			reader.Errors = append(reader.Errors, built.Errors...)
		default:
			reader.Add(path)
		}
	}

	out := Manifests{Files: reader.Files, Cache: p.Cache}.Render(ctx)
	out.Builds = builds
	out.Unseen = passedOver(reader)
	out.Errors = reader.Errors
	if out.Errors == nil && !slices.ContainsFunc(out.Files, (*files.File).IsForCluster) {
		out.Errors = []error{p.emptyError()}
	}
	return out
}

func (p Paths) readStdin(ctx context.Context) (*files.File, error) {
	data, err := files.ReadStream(ctx, p.Stdin)
	if err != nil {
		return nil, err
	}
	return files.Parse("standard input", data)
}

func (p Paths) emptyError() error {
	where := strings.Join(p.Paths, ", ")
	if where == Stdin {
		return problem.Errorf("there are no Kubernetes resources in standard input").
			Fix("check the command before the pipe, or name files or folders")
	}
	return problem.Errorf("there are no Kubernetes resources in %s", where).
		Fix("name the files or folders that hold the manifests, or - for standard input")
}

// passedOver warns of what lies in the folders and is no plain manifest.
func passedOver(reader files.Reader) report.Results {
	var results report.Results
	for _, path := range reader.Templates {
		results.Warnf(report.Template, report.InFile(path), "passed over, since it looks like a template").
			Fix("give berth what it renders to")
	}
	for _, path := range reader.Charts {
		results.Warnf(report.ChartFolder, report.InFile(path), "is a Helm chart, whose images berth does not see").
			Fix("give berth the output of `helm template`, or run it as a post-renderer")
	}
	for _, path := range reader.Kustomizations {
		results.Warnf(report.NestedKustomization, report.InFile(path), "passed over, since it is a kustomization").
			Fix("name this folder to have it built, or pass -R")
	}
	return results
}
