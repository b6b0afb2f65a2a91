package helm

// A name such as migrate-x7k2p will be another in the cluster, and a Job may exist only in an
// upgrade. This file finds the charts that can make either, and renders them a second time, as an
// upgrade on another day. agree.go then compares the two.

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// rendering is the output of a chart, after the author's post-renderers.
type rendering struct {
	resources []*resource.Resource
	floats    []*problem.Error
	hazards   chart.Hazards
	// doubts are what other clusters render. assumed are the resources to compare those with, which
	// still have the version of Kubernetes that berth has assumed.
	doubts  []doubt
	assumed []*resource.Resource
}

// renderStably returns the same resources on every run.
func (j *job) renderStably(ctx context.Context, c loaded) (rendering, *chart.Error) {
	values := j.valuesJSON()
	suffix := j.versionSuffix(c.manifest, "1")
	first, err := j.render(ctx, c.files.withVersionSuffix(suffix), values)
	if err != nil {
		return rendering{}, err
	}
	laterSuffix := j.versionSuffix(c.manifest, "2")
	mayDiffer := suffix != laterSuffix || varies(values) || c.files.mayVary(first.resources)
	if !mayDiffer {
		return first, nil
	}
	second, err := j.renderAgain(ctx, c.files.withVersionSuffix(laterSuffix), values)
	if err != nil {
		return rendering{}, err
	}
	return agree(first, second), nil
}

// renderAgain renders a chart as an upgrade on another day, or as near to that as the chart allows.
func (j *job) renderAgain(ctx context.Context, f files, values []byte) (rendering, *chart.Error) {
	if j.Template != nil {
		return j.render(ctx, f.rewritten(onLaterDay), onLaterDay(values)) // It is an install each time.
	}
	laterFiles := f.later()
	laterValues := asLater(values)
	second, err := j.render(ctx, laterFiles, laterValues, "--is-upgrade")
	if err == nil || ctx.Err() != nil {
		return second, err
	}
	// Many charts refuse an upgrade in which lookup does not find their password.
	second, err = j.render(ctx, laterFiles, laterValues)
	if err == nil || ctx.Err() != nil {
		return second, err
	}
	// The chart refuses a later revision too. A plain second rendering still shows what is random.
	return j.render(ctx, f, values)
}

var (
	// action matches an action of a template, such as {{ .Values.name }}. The others match within one.
	action = memo.Regexp(`(?s)\{\{.*?\}\}`)
	// random matches the call of a function that uses chance, as in {{ randAlpha 5 }}.
	random = memo.Regexp(`[\s(|{](?:(?:rand|gen)[A-Z]\w*|uuidv4|shuffle|bcrypt|htpasswd|encryptAES)\b`)
	// clock matches the call in {{ now | date "2006" }}, and captures the character before it.
	clock = memo.Regexp(`([\s(|{])now\b`)
	// revision matches all of an operand such as $.Release.Revision.
	revision = memo.Regexp(`[$.\w]*\.Release\.Revision\b`)
	// history matches what differs between an install and an upgrade, such as .Release.IsInstall.
	history = memo.Regexp(`\.Release\.(?:Revision|IsInstall|IsUpgrade)\b`)
)

// hints are the words without which a file need not be searched for random, clock or history.
// Looking for them first spares most files the slower expressions.
var hints = []string{"rand", "genCA", "Cert", "genPrivateKey", "uuidv4", "shuffle", "crypt", "htpasswd", "now", ".Revision", ".Release.Is"}

// varies reports whether a template uses chance, the time or the release's history.
func varies(template []byte) bool { return uses(template, random(), clock(), history()) }

// uses reports whether an action that is no comment matches one of some patterns.
func uses(template []byte, patterns ...*regexp.Regexp) bool {
	text := string(template)
	hasHint := slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) })
	if !hasHint {
		return false
	}
	for _, found := range action().FindAllString(text, -1) {
		isComment := strings.Contains(found, "/*")
		if !isComment && slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(found) }) {
			return true
		}
	}
	return false
}

// mayVary reports whether a second rendering may differ in a resource that berth edits.
// A random password in a template that renders only Secrets is no reason for one.
func (f files) mayVary(resources []*resource.Resource) bool {
	// Helm names a subchart's folder after its alias, so templates go by their base names.
	rendersAnything := map[string]bool{}
	rendersEditable := map[string]bool{}
	for _, r := range resources {
		rendersAnything[path.Base(r.File)] = true
		if r.Kind != "Secret" {
			rendersEditable[path.Base(r.File)] = true
		}
	}
	for name, content := range f {
		if isManual(name) {
			continue
		}
		base := path.Base(name)
		// Any file can be run through tpl, as values.yaml often is.
		mayBeIncluded := !isTemplate(name) || bytes.Contains(content, []byte("define "))
		if (rendersEditable[base] || mayBeIncluded) && varies(content) {
			return true
		}
		// A template that is empty in an install may render something in an upgrade.
		if !rendersAnything[base] && uses(content, history()) {
			return true
		}
	}
	return false
}

// later returns the chart as it renders in revision 2, more than a year from now.
// Helm has no flag for either.
func (f files) later() files {
	return f.rewritten(func(template []byte) []byte {
		if !varies(template) {
			return template
		}
		return asLater(template)
	})
}

// laterTime takes the place of a call of now. It adds a year, a month, a day and, in nanoseconds,
// 1h1m1s, so that every field of a date changes.
const laterTime = "((now.AddDate 1 1 1).Add 3661000000000)"

// asLater is later for one template.
func asLater(template []byte) []byte {
	return action().ReplaceAllFunc(template, func(found []byte) []byte {
		return revision().ReplaceAll(onLaterDay(found), []byte("2"))
	})
}

// onLaterDay moves the clock of a template.
func onLaterDay(template []byte) []byte {
	if !bytes.Contains(template, []byte("now")) {
		return template
	}
	return replaceCalls(template, clock(), laterTime)
}
