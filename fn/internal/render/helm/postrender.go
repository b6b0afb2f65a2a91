package helm

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// postRender runs the author's post-renderers on the streams that the release's
// strategy gives them.
func (j *job) postRender(resources []*resource.Resource) ([]*resource.Resource, *chart.Error) {
	if j.Strategy == chart.Combined {
		return j.postRenderStream(resources)
	}
	var hooks, others []*resource.Resource
	for _, r := range resources {
		if chart.IsHook(r) {
			hooks = append(hooks, r)
		} else {
			others = append(others, r)
		}
	}
	others, err := j.postRenderStream(others)
	if err != nil {
		return nil, err
	}
	if j.Strategy == chart.Separate {
		hooks, err = j.postRenderStream(hooks)
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(others, hooks), nil
}

// postRenderStream runs each post-renderer on what the one before it has made.
func (j *job) postRenderStream(resources []*resource.Resource) ([]*resource.Resource, *chart.Error) {
	for i, entry := range j.PostRenderers {
		if entry.Kustomize == nil || len(resources) == 0 {
			continue
		}
		edited, err := runPostRenderer(resources, entry.Kustomize)
		if err != nil {
			return nil, explainPostRenderer(err).At(fmt.Sprintf("spec.postRenderers[%d]", i))
		}
		resources = edited
	}
	return resources, nil
}

// templateAnnotation carries a resource's template through kustomize. Helm does the same.
const templateAnnotation = "postrenderer.helm.sh/postrender-filename"

func runPostRenderer(resources []*resource.Resource, edits *chart.Kustomization) ([]*resource.Resource, error) {
	folder, err := kustomizationOf(resources, edits)
	if err != nil {
		return nil, err
	}
	text, err := build(folder)
	if err != nil {
		return nil, err
	}
	stream, err := yamledit.Parse(text)
	if err != nil {
		return nil, err
	}
	var edited []*resource.Resource
	for _, node := range stream.Docs() {
		r := resource.New(node)
		r.Origin = resource.Origin{File: r.Annotations.Get(templateAnnotation)}
		edited = append(edited, r)
	}
	return edited, nil
}

// kustomizationOf returns a folder in memory with the resources, and a kustomization that edits them.
func kustomizationOf(resources []*resource.Resource, edits *chart.Kustomization) (filesys.FileSystem, error) {
	const resourceFile = "chart.yaml"
	nodes := make([]*yamledit.Node, len(resources))
	for i, r := range resources {
		metadata := r.Node.Get("metadata")
		annotations := metadata.Get("annotations").With(templateAnnotation, yamledit.String(r.File))
		nodes[i] = r.Node.With("metadata", metadata.With("annotations", annotations))
	}
	kustomization, err := json.Marshal(struct {
		Resources []string      `json:"resources"`
		Patches   []chart.Patch `json:"patches"`
		Images    []chart.Image `json:"images"`
	}{Resources: []string{resourceFile}, Patches: edits.Patches, Images: edits.Images})
	if err != nil {
		return nil, err
	}
	folder := filesys.MakeFsInMemory()
	if err := folder.WriteFile("kustomization.yaml", kustomization); err != nil {
		return nil, err
	}
	if err := folder.WriteFile(resourceFile, yamledit.Encode(nodes...)); err != nil {
		return nil, err
	}
	return folder, nil
}

// build returns what `kustomize build` prints for a folder.
func build(folder filesys.FileSystem) (text []byte, err error) {
	unlock := kustomize.LockSchema()
	defer unlock()
	defer func() {
		if recover() != nil {
			err = errors.New("kustomize panics on a malformed patch")
		}
	}()
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(folder, ".")
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}

// patchFault matches the parts of kustomize's errors that name a resource or a path, such as
// "testing value /spec/replicas failed". The rest may print whole resources, and with them the values.
var patchFault = memo.Regexp(strings.Join([]string{
	`no (?:matches for Id|resource matches strategic merge patch) "?[\w.\[\]/-]+"?`,
	`already registered id: [\w.\[\]/-]+`,
	`testing value /\S* failed`,
	`doc is missing (?:path|key): "?/[\w/~.-]*"?`,
	`unable to parse SM or JSON patch`,
	`must specify a target for JSON patch`,
}, "|"))

func explainPostRenderer(err error) *chart.Error {
	why := problem.Errorf("the post-renderer does not apply to what the chart renders")
	fault := patchFault().FindString(err.Error())
	if fault != "" {
		why = problem.Errorf("%v (%s)", why, fault)
	}
	return chart.Errorf(report.InvalidResource, "%v, so the release would fail", why).Fix("correct its patches")
}
