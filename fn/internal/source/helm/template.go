package helm

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/chart"
	"berth.fn/berth/fn/internal/source/child"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// render returns the resources that helm-controller applies, after the author's
// post-renderers. flags go to `helm template`.
func (j *job) render(ctx context.Context, f files, values []byte, flags ...string) (rendering, *chart.Error) {
	output, err := j.template(ctx, f, values, flags)
	if err != nil {
		return rendering{}, err
	}
	resources, openTexts, err := parseOutput(output)
	if err != nil {
		return rendering{}, err
	}
	resources, err = j.postRender(resources)
	out := rendering{hazards: chart.Hazards{OpenTexts: openTexts}}
	for _, r := range resources {
		if j.Applies(r) {
			out.resources = append(out.resources, r)
		} else {
			out.hazards.IdleHooks = append(out.hazards.IdleHooks, r)
		}
	}
	return out, err
}

// template runs `helm template`. Every argument that comes from the input is
// the value of a flag or stands after --, so none can be taken for a flag.
func (j *job) template(ctx context.Context, f files, values []byte, flags []string) ([]byte, *chart.Error) {
	j.slots <- struct{}{}
	defer func() { <-j.slots }()

	dir, err := os.MkdirTemp("", "berth-chart-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = f.write(dir)
	}
	if err != nil {
		return nil, chart.Errorf(report.WriteFailed, "its chart cannot be unpacked in %s: make room there, or set TMPDIR to a folder that can be written", os.TempDir())
	}
	// A schema can refer to URLs, which Helm would fetch. The cluster checks the values anyway.
	args := append([]string{"template", "--values=-", "--skip-schema-validation", "--namespace=" + j.Namespace}, flags...)
	if j.KubeVersion != "" {
		args = append(args, "--kube-version="+j.KubeVersion)
	}
	for _, version := range j.APIVersions {
		args = append(args, "--api-versions="+version)
	}
	ctx, cancel := context.WithTimeout(ctx, j.Timeout)
	defer cancel()
	program, _ := j.program()
	stdout, stderr, err := child.Output(ctx, program, append(args, "--", j.Name, dir), values)
	limit, isPastLimit := errors.AsType[*child.LimitError](err)
	switch {
	case err == nil:
		return stdout, nil
	case isPastLimit:
		return nil, chart.Errorf(report.InvalidResource,
			"its chart %v: correct the loop or the value that makes it so large, or label the release `berth.fn/enabled: \"false\"`", limit)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, chart.Errorf(report.InvalidResource, "its chart does not render before `timeout` runs out: raise that in the policy")
	case ctx.Err() != nil:
		return nil, chart.Errorf(report.Unreachable, "the run was interrupted: run it again")
	}
	return nil, j.explainTemplate(string(stderr), f)
}

func (j *job) valuesJSON() []byte {
	text, _ := json.Marshal(j.Values) // The values came from JSON.
	return text
}

// source matches the lines that Helm puts before each document, and captures the
// template's path within the chart.
var source = regexp.MustCompile(`(?m)^---\n# Source: [^/\n]+/(.*)\n`)

// parseOutput gives each resource its template as its file.
func parseOutput(output []byte) (resources []*resource.Resource, openTexts []string, _ *chart.Error) {
	headers := source.FindAllSubmatchIndex(output, -1)
	for i, header := range headers {
		template, end := string(output[header[2]:header[3]]), len(output)
		if i+1 < len(headers) {
			end = headers[i+1][0]
		}
		document := string(output[header[1]:end])
		stream, err := yamledit.Parse(document)
		if err != nil {
			return nil, nil, chart.Errorf(report.InvalidResource, "its chart's %s does not render to valid YAML: see what `helm template` makes of it", template)
		}
		for _, node := range stream.Docs() {
			r := resource.New(node)
			r.Origin = resource.Origin{File: template}
			resources = appendUnwrapped(resources, r)
		}
		if text := lastText(stream); endsOpenly(document, text) {
			openTexts = append(openTexts, text)
		}
	}
	return resources, openTexts, nil
}

// endsOpenly reports whether a post-renderer may get the last string of a document
// with other white space at its end. `helm template` adds a line break to each
// document, which Helm 4 does not do for a post-renderer. Helm 3 does, but trims
// the document first.
func endsOpenly(document, text string) bool {
	if text == strings.TrimRight(text, " \t\r\n") {
		return false
	}
	return slices.ContainsFunc([]string{strings.TrimSuffix(document, "\n"), strings.TrimSpace(document) + "\n"}, func(other string) bool {
		stream, err := yamledit.Parse(other)
		return err != nil || lastText(stream) != text
	})
}

// lastText returns the scalar with which a stream ends.
func lastText(stream *yamledit.Stream) (text string) {
	for nodes := stream.Docs(); len(nodes) > 0; {
		last := nodes[len(nodes)-1]
		text, nodes = last.Text(), last.Items()
		for _, value := range last.Fields() {
			nodes = []*yamledit.Node{value}
		}
	}
	return text
}

// appendUnwrapped appends the items of a List in its place, as post-renderers see them.
func appendUnwrapped(resources []*resource.Resource, r *resource.Resource) []*resource.Resource {
	if !r.IsList() {
		return append(resources, r)
	}
	for _, member := range r.Members() {
		resources = appendUnwrapped(resources, member)
	}
	return resources
}
