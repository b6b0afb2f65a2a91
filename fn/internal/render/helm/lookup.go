package helm

// In `helm template`, lookup finds nothing. This file renders a chart as if it found an object, and
// makes one up that has the fields which the template reads.

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
)

var (
	// lookupCall matches the call in {{ lookup "v1" "Secret" "apps" "login" }}.
	lookupCall = regexp.MustCompile(`([\s(|{])lookup\b`)
	// runsSomething matches a template that may have to do with pods.
	runsSomething = memo.Regexp(`(?i)image|containers`)
	// fieldChain matches .data.password, and chartsOwn the chains that lead into no object.
	fieldChain = memo.Regexp(`(\.[A-Za-z_]\w*)+`)
	chartsOwn  = memo.Regexp(`\.(Values|Release|Chart|Capabilities|Files|Template)\b`)
	// quotedWord matches "tls.crt".
	quotedWord = memo.Regexp(`"([\w./-]+)"`)
	// comparison matches an action such as {{ if eq $found.data.mode "debug" }}.
	comparison = memo.Regexp(`[\s(|{](eq|ne|contains|hasPrefix|hasSuffix)\s`)
)

// someText is in every field of an object that is made up. It is valid base64, as a Secret's data has to be.
const someText = "c29tZXRoaW5n"

// inValues stands for the release's values among the names of a chart's files. No file has this name.
const inValues = ""

// doubtLookups renders a chart for a cluster in which its calls of lookup find something.
func (j *job) doubtLookups(ctx context.Context, other cluster, f files) doubt {
	d := doubt{
		cause:   report.ChartLookup,
		unknown: problem.Errorf("what `lookup` finds in the cluster").Fix("set values with which the chart does not ask, if it has any"),
	}
	f = f.with(inValues, j.valuesJSON())
	callers := f.callersOfLookup()
	if callers == nil {
		return d
	}
	for _, text := range f.textsToFind(callers) {
		found, err := j.renderFinding(ctx, other, f, callers, text)
		if err == nil {
			d.add(found, nil)
			continue
		}
		// A template may want more of its object, such as a real certificate. That says nothing of the others.
		for _, name := range callers {
			if len(callers) > 1 {
				found, err = j.renderFinding(ctx, other, f, []string{name}, text)
			}
			if err == nil || runsSomething().Match(f[name]) {
				d.add(found, err)
			}
		}
	}
	return d
}

// callersOfLookup returns, sorted, the names of the files that call lookup.
func (f files) callersOfLookup() []string {
	var callers []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		mayCall := !isManual(name) && bytes.Contains(f[name], []byte("lookup"))
		if mayCall && slices.ContainsFunc(action().FindAll(f[name], -1), lookupCall.Match) {
			callers = append(callers, name)
		}
	}
	return callers
}

// textsToFind returns the texts to try in an object's fields. Besides any text, those are the first few
// that a template with pods compares something to.
func (f files) textsToFind(callers []string) []string {
	const most = 5
	texts := []string{someText}
	for _, name := range callers {
		if !runsSomething().Match(f[name]) {
			continue
		}
		for _, found := range action().FindAllString(string(f[name]), -1) {
			if !comparison().MatchString(found) || strings.Contains(found, ".Values") {
				continue
			}
			// What is compared to comes last, after any arguments of lookup or index.
			words := quotedWord().FindAllStringSubmatch(found, -1)
			if words != nil && !slices.Contains(texts, words[len(words)-1][1]) {
				texts = append(texts, words[len(words)-1][1])
			}
		}
	}
	return texts[:min(len(texts), most)]
}

// renderFinding renders a chart as if each call of lookup in some files found an object.
func (j *job) renderFinding(ctx context.Context, other cluster, f files, callers []string, text string) (rendering, *chart.Error) {
	f = maps.Clone(f)
	for _, name := range callers {
		object, _ := json.Marshal(objectFor(f[name], text)) // It holds only maps, lists and strings.
		// coalesce returns its first argument, and so passes over those that were meant for lookup.
		replacement := "coalesce (`" + base64.StdEncoding.EncodeToString(object) + "` | b64dec | fromJson)"
		f[name] = replaceCalls(f[name], lookupCall, replacement)
	}
	values := f[inValues]
	delete(f, inValues)

	found, err := j.renderIn(ctx, other, f, values)
	if err != nil || !j.mentions(f, ".Release.Is") {
		return found, err
	}
	// An upgrade is where lookup finds most. It may fail for want of an object that another file looks up.
	upgrade, _ := j.renderIn(ctx, other, f, values, "--is-upgrade")
	found.resources = append(found.resources, upgrade.resources...)
	return found, nil
}

// objectFor makes up an object, which is also a list of one, with the fields that a template reads.
func objectFor(template []byte, text string) chart.Values {
	object := chart.Values{}
	keys := chart.Values{}
	for _, found := range action().FindAllString(string(template), -1) {
		for _, match := range quotedWord().FindAllStringSubmatch(found, -1) {
			keys[match[1]] = text
		}
		for _, chain := range fieldChain().FindAllString(found, -1) {
			fields := strings.Split(chain[1:], ".")
			if !chartsOwn().MatchString(chain) {
				keys[fields[len(fields)-1]] = text
				addField(object, fields, text)
			}
		}
	}
	metadata := chart.Values{"name": text, "namespace": text, "labels": keys, "annotations": keys}
	object = chart.Merge(object, chart.Values{"metadata": metadata, "data": keys})
	return chart.Merge(object, chart.Values{"items": []chart.Values{object}})
}

// addField gives an object a text at the end of some fields, unless it has a map there.
func addField(object chart.Values, fields []string, text string) {
	inner, isMap := object[fields[0]].(chart.Values)
	switch {
	case len(fields) > 1:
		if !isMap {
			inner = chart.Values{}
			object[fields[0]] = inner
		}
		addField(inner, fields[1:], text)
	case !isMap:
		object[fields[0]] = text
	}
}
