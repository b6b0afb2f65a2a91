package kustomize

import (
	"fmt"
	"os"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	kresource "sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"berth.fn/berth/fn/internal/render/child"
	"berth.fn/berth/fn/internal/render/files"
)

// This file calls kustomize's library, and turns its resources into text.
//
// berth ends each run with transformers of its own, which save in annotations what kustomize would not
// print: the former names of a resource (names.go), and the resources that are marked as local config
// (unprinted.go). Here those annotations are read.

// output is what one run of kustomize gave. Builds share it through the cache, so it never
// changes. The exported fields are those that encoding/gob keeps for later commands.
type output struct {
	// Printed holds each resource as kustomize prints it. Unprinted holds the resources that kustomize
	// drops because they are annotated as local config.
	Printed, Unprinted []resourceText
	// LacksLocalConfig says that some local config could not be printed, and is missing from Unprinted.
	LacksLocalConfig bool
	// Warnings are the lines that kustomize wrote to standard error.
	Warnings []string

	// failure is kustomize's own error, which may quote a Secret.
	failure error
	// hadStraySchema says that the output may depend on the OpenAPI schema of another build.
	hadStraySchema bool
}

// resourceText is the text of one resource, and the names that it has had.
type resourceText struct {
	Text    string
	History history
}

func (o *output) clone() output {
	clone := *o
	clone.Printed = slices.Clone(o.Printed)
	clone.Unprinted = slices.Clone(o.Unprinted)
	return clone
}

// resources returns pointers to the printed and the unprinted resources, through which the caller can
// change a clone.
func (o *output) resources() []*resourceText {
	var all []*resourceText
	for _, list := range [][]resourceText{o.Printed, o.Unprinted} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// printError is kustomize's failure to print a resource that it has built.
type printError struct {
	id resid.ResId
	error
}

// run has kustomize's library build a folder.
func (b *builder) run(fs filesys.FileSystem, dir string) *output {
	release := b.holdSchema()
	defer release()
	built, err := b.kustomize(fs, dir)
	if err != nil {
		return &output{failure: err}
	}
	out := &output{hadStraySchema: b.hasStraySchema()}
	for _, r := range built.Resources() {
		if err := out.add(r, &b.cache.texts); err != nil {
			return &output{failure: printError{id: r.CurId(), error: err}}
		}
	}
	return out
}

func (b *builder) kustomize(fs filesys.FileSystem, dir string) (built resmap.ResMap, err error) {
	// kustomize panics on some input, such as a name with a comma in it.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // This is what kustomize's command line uses.
	if b.EnableAlphaPlugins {
		options.PluginConfig = types.MakePluginConfig(types.PluginRestrictionsNone, types.BploUseStaticallyLinked)
		options.PluginConfig.FnpLoadingOptions.EnableExec = b.EnableExec
	}
	options.PluginConfig.HelmConfig = types.HelmConfig{}
	if b.EnableHelm {
		options.PluginConfig.HelmConfig = types.HelmConfig{Enabled: true, Command: child.Helm()}
	}
	if b.Unrestricted {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(fs, dir)
}

// add appends a resource to Printed or Unprinted. It moves the former names, which keepNames has saved
// in annotations, to the History.
func (o *output) add(r *kresource.Resource, texts *texts) error {
	annotations := r.GetAnnotations()
	h := history{Names: annotations[keptNames], Namespaces: annotations[keptNamespaces]}
	if annotations[keptLocal] != "" {
		text, err := r.RNode.String()
		if err != nil {
			o.LacksLocalConfig = true
			return nil //nolint:nilerr // Local config is never edited, so the build can do without it.
		}
		o.Unprinted = append(o.Unprinted, resourceText{Text: text, History: h})
		return nil
	}

	delete(annotations, keptNames)
	delete(annotations, keptNamespaces)
	if err := r.SetAnnotations(annotations); err != nil {
		return err
	}
	text, err := texts.print(r)
	if err != nil {
		return err
	}
	o.Printed = append(o.Printed, resourceText{Text: text, History: h})
	return nil
}

// deprecations returns the warnings that kustomize has printed about the kustomizations of a run.
func (r *recorder) deprecations() []string {
	var warnings []string
	for _, file := range r.served {
		var k types.Kustomization
		if files.IsKustomizationFile(file.path) && k.Unmarshal(file.data) == nil {
			warnings = append(warnings, *k.CheckDeprecatedFields()...)
		}
	}
	return warnings
}

// repeatWarnings prints what kustomize would have, had it run. Like kustomize, it writes to
// os.Stderr, which the command may have pointed elsewhere.
func (o *output) repeatWarnings() {
	for _, warning := range o.Warnings {
		fmt.Fprintln(os.Stderr, warning)
	}
}
