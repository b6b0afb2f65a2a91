package helm

// This file reads from a chart's templates which versions and APIs it asks the cluster about.

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"berth.fn/berth/fn/internal/memo"
)

var (
	// namedMinor matches the 30 in semverCompare ">=1.30-0", and in ge (int .Capabilities.KubeVersion.Minor) 30.
	namedMinor = memo.Regexp(`\b[2-9][0-9]\b`)
	// distribution matches a word that some distributions of Kubernetes have in their version.
	distribution = memo.Regexp(`\b(?:gke|eks|k3s|k0s|rke2)`)
	// quotedAPI matches "example.com/v1" and "example.com/v1/Widget".
	quotedAPI = memo.Regexp(`"([a-z][\w.-]*/v\d\w*(?:/\w+)?)"`)
)

// otherVersions returns the ends of the range of versions that a chart accepts, those in between that
// it compares a version with, and one for each distribution that it asks for.
func (f files) otherVersions() []string {
	const oldestMinor, newestMinor = 28, 99 // Flux has needed 1.28 since its HelmRelease became v2.
	constraint, err := semver.NewConstraint(f.metadata().KubeVersion)
	accepts := func(minor uint64) bool {
		isInRange := minor >= oldestMinor && minor <= newestMinor
		return isInRange && (err != nil || constraint.Check(semver.New(1, minor, 15, "", "")))
	}
	questions := f.actionsWith("semvercompare", "kubeversion")
	named := namedMinor().FindAllString(questions, -1)
	var versions []string
	for minor := uint64(oldestMinor); minor <= newestMinor; minor++ {
		isEnd := !accepts(minor-1) || !accepts(minor+1)
		if accepts(minor) && (isEnd || slices.Contains(named, strconv.FormatUint(minor, 10))) {
			versions = append(versions, fmt.Sprintf("1.%d.15", minor))
		}
	}
	if versions == nil {
		return nil
	}
	for _, word := range distribution().FindAllString(questions, -1) {
		// Real versions look like v1.33.1-gke.100 or v1.33.1+k3s1. This one has both forms, and fails no range.
		version := fmt.Sprintf("%s+%s-%s-1", versions[0], word, word)
		if !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	return versions
}

// askedAPIs returns, sorted, the APIs that a chart names where it asks for them. It may compute others.
func (f files) askedAPIs() []string {
	var apis []string
	for _, match := range quotedAPI().FindAllStringSubmatch(f.actionsWith("apiversions"), -1) {
		apis = append(apis, match[1])
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

// actionsWith returns the text of those actions in a chart's templates that have one of some words, in any case.
func (f files) actionsWith(words ...string) string {
	var found strings.Builder
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if !isTemplate(name) {
			continue
		}
		for _, text := range action().FindAllString(string(f[name]), -1) {
			lower := strings.ToLower(text)
			if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) }) {
				found.WriteString(text)
			}
		}
	}
	return found.String()
}
