package helm

import (
	"bytes"
	"maps"
	"path"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// checkCRDFolders notes a pod or an image in a folder crds/. Helm installs whatever is there, and no
// post-renderer gets it.
func (j *job) checkCRDFolders(f files) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if isInCRDFolder(name) && j.runsImage(f[name]) {
			j.notSeen(chart.Errorf(report.WorkloadAmongCRDs, "its chart's %s runs an image, and no post-renderer gets that file", name).
				Fix("take a version of the chart that has this among its templates, or excuse it in the policy's ignore"))
			return
		}
	}
}

// isInCRDFolder reports whether a file is below crds/, in the chart or in a subchart.
func isInCRDFolder(name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		owner := path.Dir(dir)
		if path.Base(dir) == "crds" && (owner == "." || path.Base(path.Dir(owner)) == "charts") {
			return true
		}
	}
	return false
}

// runsImage reports whether a file has a pod or an image. It knows a CRD by its text, which saves parsing
// megabytes of schemas.
func (j *job) runsImage(content []byte) bool {
	for document := range bytes.SplitSeq(content, []byte("\n---")) {
		if bytes.Contains(document, []byte("kind: CustomResourceDefinition")) {
			continue
		}
		stream, err := yamledit.Parse(document)
		if err != nil {
			continue // Helm would fail on it, and install nothing.
		}
		for _, node := range stream.Docs() {
			if j.Sites(resource.New(node)) != nil {
				return true
			}
		}
	}
	return false
}
