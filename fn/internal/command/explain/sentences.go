package explain

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// page gathers the sentences about a topic, one on each line.
type page struct {
	*topic
	strings.Builder
}

// say adds a sentence. The format must hold nothing but berth's own words.
func (p *page) say(format string, args ...any) {
	sentence := problem.Errorf(format, args...).Hiding(p.resource.Secrets.Hide).Cause
	p.WriteString("  " + report.Printable(sentence) + "\n")
}

func (t *topic) text() string {
	p := &page{topic: t}
	p.WriteString(report.Printable(t.heading()) + "\n")
	p.sayWhatDeploys()

	ofPods := slices.Clone(t.edits)
	for _, image := range t.images {
		isOwn := func(e engine.Edit) bool {
			return isFor(e, image) && (e.Setting == config.Images || e.Setting == config.PullPolicy)
		}
		ofPods = slices.DeleteFunc(ofPods, isOwn)
		p.WriteString("\n")
		p.sayImage(image)
		for _, e := range t.edits {
			if isOwn(e) {
				p.sayEdit(e)
			}
		}
	}
	if len(ofPods) > 0 {
		p.WriteString("\n")
	}
	for _, e := range ofPods {
		p.sayEdit(e)
	}
	p.sayIfPending()
	for _, result := range t.results {
		p.WriteString("\n")
		p.sayResult(result)
	}
	return p.String()
}

// heading names the resource with its line, such as "Deployment/web, at apps/web.yaml:1".
func (t *topic) heading() string {
	shown := report.Place{Resource: t.resource}.Shown().Resource
	if shown.Kind == "" {
		return shown.File
	}
	return shown.String() + t.at(report.Place{Resource: t.resource})
}

// at returns the words that put a place on its line, or "" if its file is not known.
func (t *topic) at(place report.Place) string {
	place.Resource = t.WithFile(place.Resource)
	return at(place.Position())
}

func at(position report.Position) string {
	if position.File == "" {
		return ""
	}
	return ", at " + position.String()
}

func (p *page) sayWhatDeploys() {
	for release := p.resource.Release; release != nil; release = release.Release {
		p.say("It is rendered for %s.", release)
	}
	if p.resource.Set != nil {
		p.say("It is made by %s.", p.resource.Set)
	}
	isNamedAlready := func(d *resource.Resource) bool { return isSame(d, p.resource.Release) || isSame(d, p.resource) }
	deployers := slices.DeleteFunc(slices.Clone(p.Deployers), isNamedAlready)
	var said []string
	for _, deployer := range deployers {
		if name := deployer.String() + p.at(report.Place{Resource: deployer}); !slices.Contains(said, name) {
			said = append(said, name)
			p.say("It is deployed from %s by %s.", p.Folder, name)
		}
	}
	if p.Deployers == nil && p.Folder != "" {
		p.say("It is in %s, to which berth has followed no deployer.", p.Folder)
	}
	for _, d := range p.deploys {
		if isSame(d.deployer, p.resource) {
			p.say("It deploys %s.", d.folder)
		} else {
			p.say("It deploys %s, through %s.", d.folder, d.deployer)
		}
	}

	if file := p.Policy.File(); file != "" {
		p.say("Its policy is %s, in %s.", p.Policy.Name(), file)
	} else {
		p.say("It has no policy file.")
	}
	if p.isEmpty() && p.deploys == nil && !p.isRelease() {
		p.say("berth finds no image in it, no edit for it, and nothing that it deploys.")
	}
}

func (p *page) sayImage(image engine.Image) {
	if image.Image == "" {
		p.say("berth cannot tell which image is in %s%s.", cmp.Or(image.Field, "it"), p.at(image.Place))
		p.sayExcuse(image.Excuse)
		return
	}
	p.say("%v has the image %s%s.", holderOf(image), image.Authored, p.at(image.Place))
	if position := p.WhereTagIsSet(image); position.File != "" {
		p.say("Its tag is set at %s.", position)
	}
	if how, isInferred := inferences[image.FoundBy.String()]; isInferred {
		p.say("discover has inferred that field from %s.", problem.Words(how))
	}
	if d := image.Decision; d != nil {
		p.sayRule(d, image.Components)
		p.sayDigest(d)
	}

	switch image.Status() {
	case engine.Pinned:
		p.say("It is pinned, as %s.", image.Image)
	case engine.Excused:
		p.say("It is not pinned.")
		p.sayExcuse(image.Excuse)
	default:
		p.say("It is not pinned, although the policy asks for that.")
	}
}

// inferences has what discover goes by, for each way in which it finds an image.
var inferences = map[string]string{"crd": "the kind's CRD", "table": "the kind's public CRD", "name": "its name"}

// holderOf names what has an image.
func holderOf(image engine.Image) *problem.Error {
	switch {
	case image.InString || image.Container == "" && image.Part == "":
		return problem.Errorf("The field %s", image.Field)
	case image.Container != "":
		return problem.Errorf("The container %q", image.Container)
	default:
		return problem.Errorf("The part %q", image.Part)
	}
}

func (p *page) sayRule(d *engine.Decision, components []string) {
	switch {
	case d.Match == "":
		p.say("No image rule matches it.")
	case d.Rule.Resource == nil:
		p.say("The default rule matches it, which pins every image.")
	default:
		p.say("The rule %s%s, matches it with %q.", d.Rule.Field, at(d.Rule.Position()), d.Match)
	}
	switch len(components) {
	case 0:
		p.say("No component selects it.")
	case 1:
		p.say("The component %q selects it.", components[0])
	default:
		quoted := make([]string, len(components))
		for i, name := range components {
			quoted[i] = strconv.Quote(name)
		}
		p.say("The components %s select it, in that order.", strings.Join(quoted, ", "))
	}
}

func (p *page) sayDigest(d *engine.Decision) {
	switch d.DigestFrom {
	case engine.FromRule:
		p.say("Its digest comes from that rule.")
	case engine.FromAuthor:
		p.say("Its digest comes from its author.")
	case engine.FromLock:
		p.say("Its digest comes from the lock%s.", at(d.LockEntry))
	case engine.FromEarlierRun:
		p.say("Its digest comes from an earlier run of berth, and no lock holds it.")
	case engine.FromRegistry:
		p.say("Its digest comes from the registry, and no lock holds it.")
	default:
		return
	}
	switch d.Update {
	case config.Scheduled:
		p.say("`berth update` moves that digest when the tag has moved.")
	case config.Manual:
		p.say("That digest moves only when `berth update --image` names the image.")
	case config.EveryRun:
		p.say("That digest is looked up again on each run.")
	default:
		p.say("berth never moves that digest.")
	}
}

func (p *page) sayExcuse(excuse report.Excuse) {
	if excuse.Note != "" {
		p.say("That is excused (%s), with the note: %s", excuse.Rule, strings.Join(strings.Fields(excuse.Note), " "))
	} else {
		p.say("That is excused (%s).", excuse.Rule)
	}
}

func (p *page) sayEdit(e engine.Edit) {
	what := problem.Errorf("T%s", strings.TrimPrefix(e.String(), "t"))
	if e.Setting == config.Images && e.Pin.IsSet() {
		what = problem.Errorf("The pin")
	} else if e.Setting == config.Images {
		what = problem.Errorf("The change to %s", e.Value.Text())
	}
	switch {
	case e.By != "":
		p.say("%v is delivered by %v.", what, p.deliveryBy(e))
	case e.IsWithheld:
		p.say("%v is withheld.", what)
	case p.IsPiped:
		p.say("%v is not in the input yet.", what)
	default:
		p.say("%v is not in the files yet.", what)
	}
}

func (p *page) deliveryBy(e engine.Edit) *problem.Error {
	switch e.By {
	case engine.ByFunction:
		return problem.Errorf("berth, which kustomize runs as a function")
	case engine.ByGenerated:
		return problem.Errorf("the generated file %s", filepath.Join(p.Folder, kustomize.GeneratedFile))
	case engine.ByPostRenderer:
		return problem.Errorf("a post-renderer of %s", e.Resource.Release)
	case engine.ByAdmission:
		return problem.Errorf("the admission policy %s, to each new Pod", p.Admission)
	}
	if p.IsPiped {
		return problem.Errorf("the input itself, which berth has edited already")
	}
	return problem.Errorf("the file itself, which berth has edited in place")
}

// sayIfPending says what to do if the files lack something that no result accounts for.
func (p *page) sayIfPending() {
	isPending := func(e engine.Edit) bool { return e.By == "" && !e.IsWithheld }
	isUnexplained := func(image engine.Image) bool { return image.Status() == engine.Unpinned && image.Why.Reason == "" }
	if !slices.ContainsFunc(p.edits, isPending) && !slices.ContainsFunc(p.images, isUnexplained) {
		return
	}
	p.WriteString("\n")
	switch {
	case p.Folder != "":
		p.say("The files are behind the policy. Run `berth compile`, and commit the result.")
	case p.IsPiped:
		p.say("This input lacks some of berth's edits. Pipe it to `berth render`, or have its tool run berth.")
	case p.IsBuilt:
		p.say("kustomize does not deploy the policy. List the policy and its lock in the kustomization, or run `berth compile`.")
	default:
		p.say("The files are behind the policy. Deploy what `berth render` prints, or have `berth render -w` rewrite them.")
	}
}

func (p *page) sayResult(r report.Result) {
	cause := r.AsCause()
	if r.IsUnseen() {
		p.say("Something is not seen%s. %s", p.at(r.Place), problem.Words(cause.Meaning))
	} else {
		p.say("There is %s%s. %s", problem.Words(severities[string(r.Severity)]), p.at(r.Place), problem.Words(cause.Meaning))
	}
	// A result hides the values of Secrets by itself.
	why := r.Cause
	if field := r.Shown().Field; field != "" {
		why = fmt.Sprintf("%s: %s", field, why)
	}
	p.say("Why: %s", problem.Words(why))
	if remedy := r.WhatToDo(); remedy != "" {
		p.say("What to do: %s", problem.Words(remedy))
	}
	switch {
	case r.Excuse.Rule != "":
		p.sayExcuse(r.Excuse)
	case r.Severity != report.Error && r.Reason != report.NotLocked && (r.IsUnseen() || r.Severity == report.Warning):
		p.say("To accept it, add this to the policy's ignore: %s", problem.Words(report.IgnoreEntry(cause, r.Place)))
	}
}

var severities = map[string]string{"error": "an error", "warning": "a warning", "info": "a note"}
