// Package fn is berth as a library: a KRM function that pins images to digests,
// defaults pull policies and gives components their tolerations.
//
// The function's config is a WorkloadPolicy, its ConfigMap short form, or
// nothing, which pins every image. Each result carries a stable reason in
// Tags["reason"].
package fn

import (
	"context"
	"fmt"
	"io"

	sdk "github.com/kptdev/krm-functions-sdk/go/fn"

	"berth.fn/berth/fn/internal/function"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Run reads a ResourceList as YAML or JSON, and writes it with every edit that
// succeeded and with its results. All other bytes stay as they are.
//
// The run has failed if the results' ExitCode is not zero. An error means that
// the input could not be read as a ResourceList, or the output not be written.
func Run(ctx context.Context, in io.Reader, out io.Writer) (sdk.Results, error) {
	results, err := function.Filter(ctx, in, out)
	return results.SDK(), err
}

// Processor returns berth as a processor of the kpt function SDK, to chain with
// others. It replaces the items that it changes, appends its results, and
// returns false if one of them is an error. Run is faster.
func Processor(ctx context.Context) sdk.ResourceListProcessorFunc {
	return func(list *sdk.ResourceList) (bool, error) { return process(ctx, list) }
}

func process(ctx context.Context, list *sdk.ResourceList) (bool, error) {
	var config *yamledit.Node
	if list.FunctionConfig != nil && !list.FunctionConfig.IsEmpty() {
		parsed, err := parseObject(list.FunctionConfig)
		if err != nil {
			return false, fmt.Errorf("functionConfig: %w", err)
		}
		config = parsed.node()
	}
	items := make([]parsedObject, len(list.Items))
	nodes := make([]*yamledit.Node, len(list.Items))
	for i, item := range list.Items {
		parsed, err := parseObject(item)
		if err != nil {
			return false, fmt.Errorf("items[%d]: %w", i, err)
		}
		items[i] = parsed
		nodes[i] = parsed.node()
	}

	edited, results := function.Run(ctx, config, nodes)
	for i, node := range edited {
		// An item with an alias into another is replaced even if it has not changed, because it
		// would otherwise follow the edits of that other item.
		if !items[i].hadOuterAlias && yamledit.Equal(node, nodes[i]) {
			continue
		}
		object, err := items[i].withContent(node)
		if err != nil {
			return false, fmt.Errorf("items[%d]: %w", i, err)
		}
		list.Items[i] = object
	}
	list.Results = append(list.Results, results.SDK()...)
	return !results.Failed(), nil
}
