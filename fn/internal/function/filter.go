package function

import (
	"context"
	"fmt"
	"io"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Filter calls Run for the ResourceList in a stream, and writes the list
// with its results. An error means that there is no output to use.
func Filter(ctx context.Context, in io.Reader, out io.Writer) (report.Results, error) {
	text, err := files.ReadStream(ctx, in)
	if err != nil {
		return nil, fmt.Errorf("reading the input: %w", err)
	}
	stream, err := yamledit.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the input is not YAML or JSON that berth can read: %w", err)
	}
	list, err := resourceList(stream.Docs())
	if err != nil {
		return nil, err
	}
	items := list.Get("items")
	edited, results := Run(ctx, list.Get("functionConfig"), items.Items())
	if !slices.Equal(edited, items.Items()) {
		list = list.With("items", items.WithItems(edited))
	}
	field, err := results.Into(list.Get("results"))
	if err != nil {
		return results, err
	}
	// kpt fails on an alias in the output where its input had a value.
	stream.KeepCopies = items.Len() > 0 && resource.New(items.Items()[0]).File != ""
	if err := stream.RenderTo(out, []*yamledit.Node{list.With("results", field)}); err != nil {
		return results, fmt.Errorf("writing the output: %w", err)
	}
	return results, nil
}

func resourceList(docs []*yamledit.Node) (*yamledit.Node, error) {
	const advice = "run berth from kustomize or kpt, or use `berth render` for plain manifests"
	if len(docs) == 0 {
		return nil, problem.Errorf("the input is empty, not a ResourceList").Fix(advice)
	}
	list := docs[0]
	if kind := fieldpath.Text(list.Get("kind")); kind != resource.ListKind {
		found := list.Kind().String()
		if kind != "" {
			found = fmt.Sprintf("of kind %q", kind)
		}
		return nil, problem.Errorf("line %d: the input is %s, not a ResourceList", list.Line(), found).Fix(advice)
	}
	if len(docs) > 1 {
		return nil, problem.Errorf("line %d: another document follows the ResourceList", docs[1].Line()).Fix("send one list at a time")
	}
	if items := list.Get("items"); items.Kind() != yamledit.Sequence && items.Kind() != yamledit.Null {
		return nil, problem.Errorf("line %d: the ResourceList's items must be a list, not %s", max(items.Line(), list.Line()), items.Kind()).
			Fix("write items: [] if there are none")
	}
	return list, nil
}
