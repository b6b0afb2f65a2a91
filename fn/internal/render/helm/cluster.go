package helm

// A chart can ask for the cluster's version, for its APIs, and for its objects. This file gives the
// answers. Helm's flags can only add APIs, and it has none for lookup, so the calls are rewritten.
//
// What replaces a call has no quotes, since it may stand in a quoted string that is run through tpl.

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/render/chart"
)

// assumedMinor is the version of Kubernetes that charts get unless the policy names one. That of the
// helm program would differ from one machine to the next.
const assumedMinor = 36

// cluster is what a chart is told of the cluster.
type cluster struct {
	Version string
	// APIs are those besides the built-in ones, such as example.com/v1 or example.com/v1/Widget.
	APIs []string
	// otherAPIs is a regular expression for further ones, or "".
	otherAPIs string
	// keepsDefaults says that the chart also gets Helm's own list of APIs, as in `helm template`.
	keepsDefaults bool
	// isStated says that APIs is a deployer's list, which takes the place of the cluster's.
	isStated bool
}

// Capabilities implements chart.Renderer.
func (r *renderer) Capabilities(request chart.Request, stated chart.Capabilities) chart.Capabilities {
	request.Release = &chart.Release{Template: &chart.Template{Capabilities: stated}}
	known := r.newJob(request).clusterFor(func(string) bool { return true })
	return chart.Capabilities{KubeVersion: known.Version, APIVersions: known.served()}
}

// knownCluster returns the cluster as far as the policy and the repository's CRDs describe it.
func (j *job) knownCluster(f files) cluster {
	return j.clusterFor(func(word string) bool { return j.mentions(f, word) })
}

// clusterFor is knownCluster for a chart that mentions certain words.
func (j *job) clusterFor(mentions func(word string) bool) cluster {
	known := cluster{Version: cmp.Or(j.KubeVersion, fmt.Sprintf("1.%d.0", assumedMinor)), APIs: j.APIVersions}
	known.keepsDefaults = j.Template != nil
	if j.Template != nil && j.Template.APIVersions != nil {
		known.APIs = j.Template.APIVersions
		known.isStated = true
	}
	if known.isStated || !mentions("APIVersions") {
		return known
	}
	// A repository may have more CRDs than fit on a command line.
	isMentioned := map[string]bool{}
	for _, api := range j.CRDs() {
		group, _, _ := strings.Cut(api, "/")
		if _, isChecked := isMentioned[group]; !isChecked {
			isMentioned[group] = mentions(group)
		}
		if isMentioned[group] && apiName().MatchString(api) {
			known.APIs = append(slices.Clip(known.APIs), api)
		}
	}
	return known
}

// mentions reports whether a word is in the chart or in the release's values.
func (j *job) mentions(f files, word string) bool {
	for name, content := range f {
		if !isManual(name) && bytes.Contains(content, []byte(word)) {
			return true
		}
	}
	return bytes.Contains(j.valuesJSON(), []byte(word))
}

var (
	// apiName matches example.com/v1 and example.com/v1/Widget. A CRD's fields could hold anything.
	apiName = memo.Regexp(`^[\w.-]+/\w+(/\w+)?$`)
	// kindSuffix matches /Deployment in apps/v1/Deployment.
	kindSuffix = memo.Regexp(`/[A-Z]\w*$`)
	// hasAPI matches the call in {{ if $.Capabilities.APIVersions.Has "apps/v1" }}.
	hasAPI = memo.Regexp(`([\s(|{])[$.\w]*\.Capabilities\.APIVersions\.Has\b`)
)

// served returns, sorted, all that the cluster has in .Capabilities.APIVersions.
func (c cluster) served() []string {
	if c.isStated {
		return c.APIs
	}
	var major, minor int
	_, _ = fmt.Sscanf(strings.TrimPrefix(c.Version, "v"), "%d.%d", &major, &minor) // The policy has checked the syntax.
	var served []string
	for _, api := range slices.Concat(builtInAPIs(minor), c.APIs) {
		served = append(served, api, kindSuffix().ReplaceAllString(api, ""))
	}
	slices.Sort(served)
	return slices.Compact(served)
}

func (c cluster) flags() []string {
	return []string{"--kube-version=" + c.Version, "--api-versions=" + strings.Join(c.served(), ",")}
}

// answerHas rewrites a template, so that APIVersions.Has finds exactly the cluster's APIs.
func (c cluster) answerHas(template []byte) []byte {
	if c.keepsDefaults && c.otherAPIs == "" || !bytes.Contains(template, []byte("APIVersions.Has")) {
		return template
	}
	pattern := literally(strings.Join(c.served(), "|"))
	if c.otherAPIs != "" {
		pattern += "|" + c.otherAPIs
	}
	return replaceCalls(template, hasAPI(), "regexMatch `^(?:"+pattern+")$`")
}

// literally escapes the name of an API for a regular expression. A backslash would not survive in JSON.
func literally(api string) string { return strings.ReplaceAll(api, ".", "[.]") }

// replaceCalls replaces the name of a function in the actions of a template. The pattern captures
// the character before the name.
func replaceCalls(template []byte, call *regexp.Regexp, replacement string) []byte {
	expansion := []byte("${1}" + strings.ReplaceAll(replacement, "$", "$$"))
	return action().ReplaceAllFunc(template, func(found []byte) []byte { return call.ReplaceAll(found, expansion) })
}
