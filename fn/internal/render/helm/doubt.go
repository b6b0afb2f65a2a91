package helm

// Most charts ask about the cluster, but only to choose an API group or to keep a password. This file
// finds the few whose images or pods depend on the answer. It renders a chart again for each thing
// that berth does not know, as a cluster would that answers otherwise.

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// doubt is something that berth does not know about the cluster.
type doubt struct {
	cause report.Cause
	// unknown completes "The chart depends on", and has the remedy.
	unknown *problem.Error
	// resources are all that the chart renders for other answers.
	resources []*resource.Resource
	// hasFailed says that it does not render for one of them.
	hasFailed bool
}

func (d *doubt) add(other rendering, err *chart.Error) {
	d.resources = append(d.resources, other.resources...)
	d.hasFailed = d.hasFailed || err != nil
}

// addDoubts renders a chart for the other answers that the cluster may give.
func (j *job) addDoubts(ctx context.Context, c loaded, out rendering) rendering {
	f := c.files.withVersionSuffix(j.versionSuffix(c.manifest, "1"))
	out.assumed = out.resources
	if j.KubeVersion == "" && j.mentions(f, "KubeVersion") {
		versions := j.doubtVersion(ctx, f)
		out.doubts = append(out.doubts, versions)
		out.resources = withoutAssumedVersion(out.resources, versions)
	}
	// A chart often asks whether an API is served before it looks one of its objects up.
	fullest := j.cluster
	if !j.cluster.isStated && j.mentions(f, "APIVersions") {
		fullest = j.withEveryAPI(f)
		out.doubts = append(out.doubts, j.doubtAPIs(ctx, fullest, f))
	}
	if j.Template == nil && j.mentions(f, "lookup") {
		out.doubts = append(out.doubts, j.doubtLookups(ctx, fullest, f))
	}
	return out
}

// failCall matches the call in {{ fail "too old" }}.
var failCall = memo.Regexp(`([\s(|{])fail\b`)

// renderIn renders a chart for another cluster. It passes over the chart's own checks, since those
// are likely to object to a cluster that is made up.
func (j *job) renderIn(ctx context.Context, other cluster, f files, values []byte, flags ...string) (rendering, *chart.Error) {
	withoutChecks := func(template []byte) []byte {
		if !bytes.Contains(template, []byte("fail")) {
			return template
		}
		return replaceCalls(template, failCall(), "and (print)")
	}
	there := *j
	there.cluster = other
	return there.render(ctx, f.rewritten(withoutChecks), values, flags...)
}

// doubtVersion renders a chart for the other versions that the cluster may have.
func (j *job) doubtVersion(ctx context.Context, f files) doubt {
	d := doubt{
		cause:   report.UnknownKubeVersion,
		unknown: problem.Errorf("the version of Kubernetes").Fix("set charts.kubeVersion in the policy to the cluster's version"),
	}
	for _, version := range f.otherVersions() {
		other := j.cluster
		other.Version = version
		d.add(j.renderIn(ctx, other, f, j.valuesJSON()))
	}
	return d
}

// assumedVersion matches the version that berth has made up, with or without its last number.
var assumedVersion = memo.Regexp(`1\.` + strconv.Itoa(assumedMinor) + `(\.0)?`)

// withoutAssumedVersion turns an image such as kubectl:v1.36.0 into a placeholder, if it follows the
// cluster's version. No cluster is known to run it, and it may not even exist.
func withoutAssumedVersion(resources []*resource.Resource, versions doubt) []*resource.Resource {
	if versions.resources == nil {
		return resources
	}
	replace := func(text string) string {
		if !assumedVersion().MatchString(text) {
			return text
		}
		hasText := func(r *resource.Resource) bool { return r.Node.HasString(func(s string) bool { return s == text }) }
		if slices.ContainsFunc(versions.resources, hasText) {
			return text
		}
		return assumedVersion().ReplaceAllLiteralString(text, chart.Unknown)
	}
	replaced := make([]*resource.Resource, len(resources))
	for i, r := range resources {
		replaced[i] = resource.New(withStrings(r.Node, replace))
		replaced[i].Origin = r.Origin
	}
	return replaced
}

// withStrings returns a value in which each string is replaced.
func withStrings(n *yamledit.Node, replace func(string) string) *yamledit.Node {
	if n.IsString() {
		if text := replace(n.Text()); text != n.Text() {
			return yamledit.String(text)
		}
		return n
	}
	if n.Kind() == yamledit.Sequence {
		items := slices.Clone(n.Items())
		for i, item := range items {
			items[i] = withStrings(item, replace)
		}
		return n.WithItems(items)
	}
	replaced := n
	for key, value := range n.Fields() {
		replaced = replaced.With(key, withStrings(value, replace))
	}
	return replaced
}

// withEveryAPI returns a cluster that serves every API which the real one may have.
func (j *job) withEveryAPI(f files) cluster {
	other := j.cluster
	other.otherAPIs = j.possibleAPIs()
	isPossible := regexp.MustCompile(`^(?:` + other.otherAPIs + `)$`)
	served := j.cluster.served()
	asked := slices.DeleteFunc(f.askedAPIs(), func(api string) bool { return slices.Contains(served, api) || !isPossible.MatchString(api) })
	other.APIs = slices.Concat(other.APIs, asked)
	return other
}

// doubtAPIs renders a chart for the cluster that withEveryAPI has returned. One API may rule out what
// another brings, so it also renders the chart for each of them alone.
func (j *job) doubtAPIs(ctx context.Context, other cluster, f files) doubt {
	d := doubt{cause: report.UnknownAPI}
	if other.otherAPIs == "" {
		return d
	}
	d.unknown = problem.Errorf("the APIs that the cluster serves")
	asked := other.APIs[len(j.cluster.APIs):]
	if len(asked) > 0 {
		d.unknown = problem.Errorf("whether the cluster serves %s", strings.Join(asked, " or "))
	}
	d.unknown = d.unknown.Fix("list those that it serves in the policy's charts.apiVersions, with the kind if the chart names one, or write [] there")
	d.add(j.renderIn(ctx, other, f, j.valuesJSON()))
	if len(asked) < 2 {
		return d
	}
	for _, api := range asked {
		single := j.cluster
		single.APIs = append(slices.Clip(single.APIs), api)
		d.add(j.renderIn(ctx, single, f, j.valuesJSON()))
	}
	return d
}

// possibleAPIs returns a regular expression for the APIs that the cluster may serve besides the known
// ones, or "". A policy that lists any has listed all groups, but perhaps not the kinds in them.
func (j *job) possibleAPIs() string {
	if j.APIVersions == nil {
		return `.+[.].+` // The group of a custom resource has a dot.
	}
	var patterns []string
	for _, api := range j.APIVersions {
		isKindInIt := func(other string) bool { return strings.HasPrefix(other, api+"/") }
		if !kindSuffix().MatchString(api) && !slices.ContainsFunc(j.cluster.APIs, isKindInIt) {
			patterns = append(patterns, literally(api)+"/.+")
		}
	}
	return strings.Join(patterns, "|")
}

// weighDoubts notes each doubt for which the chart has an image or a pod that berth has not seen. If
// it only has fewer, all that can run has been seen.
func (j *job) weighDoubts(out rendering) {
	if out.doubts == nil {
		return
	}
	seen := j.sitesOf(out.assumed)
	isNew := func(site string) bool {
		return !slices.Contains(seen, site) && !slices.ContainsFunc(seen, func(known string) bool { return mayBe(known, site) })
	}
	for _, d := range out.doubts {
		i := slices.IndexFunc(d.resources, func(r *resource.Resource) bool { return slices.ContainsFunc(j.Sites(r), isNew) })
		if i >= 0 {
			j.notSeen(chart.Errorf(d.cause, "the images or pods in its chart's %s depend on %v", d.resources[i].File, d.unknown))
			seen = append(seen, j.sitesOf(d.resources)...) // A later doubt is not to blame for these.
		} else if d.hasFailed {
			j.notSeen(chart.Errorf(d.cause, "berth cannot rule out that the images or pods of its chart depend on %v", d.unknown))
		}
	}
}

func (j *job) sitesOf(resources []*resource.Resource) []string {
	var sites []string
	for _, r := range resources {
		sites = append(sites, j.Sites(r)...)
	}
	return sites
}

// mayBe reports whether a text with unknown parts, such as migrate-${unknown}, may stand for another.
func mayBe(known, text string) bool {
	if !strings.Contains(known, chart.Unknown) {
		return false
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(known), regexp.QuoteMeta(chart.Unknown), ".*")
	matched, _ := regexp.MatchString("^"+pattern+"$", text)
	return matched
}
