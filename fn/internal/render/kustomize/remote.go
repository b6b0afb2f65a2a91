package kustomize

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file finds what a kustomization would fetch from the network, so that an offline build can
// refuse it before kustomize tries.

// remoteEntry matches what kustomize downloads or clones, after its own rules, such as
// https://example.com/app.yaml, git@example.com:org/repo and github.com/org/repo.
var remoteEntry = regexp.MustCompile(`^(?i)(git::)?((ssh|https?)://|[a-z][a-z0-9-]*@|github\.com[/:])`)

// firstRemote describes the first thing that a kustomization would fetch, for a message. It returns
// "" if the kustomization fetches nothing.
func (rd *reader) firstRemote(dir string, k *yamledit.Node) string {
	for _, c := range helmChartsOf(dir, k) {
		if c.isPulled() {
			return "the chart " + c.text("name")
		}
	}
	for _, entry := range rd.loadedPaths(dir, k) {
		if remoteEntry.MatchString(entry.Text()) && !files.Exists(filepath.Join(dir, entry.Text())) {
			return credentials.ReplaceAllString(entry.Text(), "$1")
		}
	}
	return ""
}

// loadedPaths returns the values that kustomize loads as a path or a URL. The result has nil for
// each such field that is missing.
func (rd *reader) loadedPaths(dir string, k *yamledit.Node) []*yamledit.Node {
	paths := append(rd.patchFiles(dir, k), k.Get("openapi").Get("path"))
	for _, list := range []string{"resources", "bases", "components", "generators", "transformers", "validators", "crds", "configurations"} {
		paths = append(paths, k.Get(list).Items()...)
	}
	for _, item := range slices.Concat(k.Get("replacements").Items(), k.Get("configMapGenerator").Items(), k.Get("secretGenerator").Items()) {
		paths = append(paths, item.Get("path"), item.Get("env"))
		paths = append(paths, item.Get("envs").Items()...)
		for _, file := range item.Get("files").Items() {
			paths = append(paths, yamledit.String(withoutKey(file.Text())))
		}
	}
	for _, chart := range k.Get("helmCharts").Items() {
		paths = append(paths, chart.Get("valuesFile"))
		paths = append(paths, chart.Get("additionalValuesFiles").Items()...)
	}
	return paths
}

// withoutKey returns the path in an entry of a generator's "files", which is PATH or KEY=PATH.
func withoutKey(entry string) string {
	if _, path, ok := strings.Cut(entry, "="); ok {
		return path
	}
	return entry
}

// credentials matches the user and password of a URL, as in https://me:secret@.
var credentials = regexp.MustCompile(`(https?://)[^/\s@]+@`)
