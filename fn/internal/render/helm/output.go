package helm

// This file reads what `helm template` prints, which is a series of documents such as this:
//
//	---
//	# Source: app/templates/web.yaml
//	apiVersion: apps/v1
//	kind: Deployment

import (
	"regexp"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// document is some text that one template has rendered.
type document struct {
	// template is a path within the chart, such as templates/web.yaml.
	template string
	text     string
}

// header matches the first two lines of the example above, and captures templates/web.yaml.
var header = regexp.MustCompile(`(?m)^---\n# Source: [^/\n]+/(.*)\n`)

func splitOutput(output string) []document {
	headers := header.FindAllStringSubmatch(output, -1)
	texts := header.Split(output, -1) // The first is what stands before any header.
	documents := make([]document, len(headers))
	for i, match := range headers {
		documents[i] = document{template: match[1], text: texts[i+1]}
	}
	return documents
}

// parseOutput gives each resource its template as its file.
func parseOutput(output []byte) (rendering, *chart.Error) {
	var parsed rendering
	for _, d := range splitOutput(string(output)) {
		stream, err := yamledit.Parse(d.text)
		if err != nil {
			return rendering{}, chart.Errorf(report.InvalidResource, "its chart's %s does not render to valid YAML", d.template).
				Fix("see what `helm template` makes of it")
		}
		for _, node := range stream.Docs() {
			r := resource.New(node)
			r.Origin = resource.Origin{File: d.template}
			parsed.resources = append(parsed.resources, resource.WithoutLists([]*resource.Resource{r})...)
		}
		last := lastText(stream)
		if d.endsOpenly(last) {
			parsed.hazards.OpenTexts = append(parsed.hazards.OpenTexts, last)
		}
	}
	return parsed, nil
}

// endsOpenly reports whether a post-renderer may get the document's last string with other white
// space at its end. `helm template` adds a line break to each document, which Helm 4 does not do
// for a post-renderer. Helm 3 does, but trims the document first.
func (d document) endsOpenly(last string) bool {
	endsInSpace := last != strings.TrimRight(last, " \t\r\n")
	if !endsInSpace {
		return false
	}
	inHelm4 := strings.TrimSuffix(d.text, "\n")
	inHelm3 := strings.TrimSpace(d.text) + "\n"
	return !endsWith(inHelm4, last) || !endsWith(inHelm3, last)
}

// endsWith reports whether a text is YAML that ends with a certain scalar.
func endsWith(text, scalar string) bool {
	stream, err := yamledit.Parse(text)
	return err == nil && lastText(stream) == scalar
}

// lastText returns the scalar with which a stream ends.
func lastText(stream *yamledit.Stream) string {
	var last *yamledit.Node
	nodes := stream.Docs()
	for len(nodes) > 0 {
		last = nodes[len(nodes)-1]
		nodes = children(last)
	}
	return last.Text()
}

// children returns the elements of a list, or the values of a map.
func children(n *yamledit.Node) []*yamledit.Node {
	if n.Kind() == yamledit.Sequence {
		return n.Items()
	}
	var values []*yamledit.Node
	for _, value := range n.Fields() {
		values = append(values, value)
	}
	return values
}
