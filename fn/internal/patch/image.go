package patch

// This file decides which edits are made by retags, and which are left to patches.
//
// A retag is preferred, since it does no harm when the image changes. But it acts on every field
// that has its reference. If one of those is to get another value or none, it has to be hidden
// from the retag (see round.go). Where that is not possible, patches edit that reference instead.

import "slices"

// imagePlanner plans the retags of one build.
type imagePlanner struct {
	changes []Change
	// withFieldSpecs says that the retags may have fieldSpecs, as entries of images may not.
	withFieldSpecs bool
	// canHide tells whether patches can run before and after a retag, to hide a place of a resource.
	canHide func(change int) bool

	// byPatch holds the references that get no retag.
	byPatch map[string]bool
	// workingSpecs remembers the answers of fieldSpec.worksOn.
	workingSpecs map[fieldSpec]bool
}

// plan returns the rounds of retags, and the changes with the other edits, which have to be
// made first.
func (p *imagePlanner) plan() ([]round, []Change) {
	p.byPatch = map[string]bool{}
	p.workingSpecs = map[fieldSpec]bool{}
	// Each attempt but the last adds to byPatch, so the loop ends.
	for {
		attempt := p.newAttempt()
		rounds := attempt.rounds()
		before := len(p.byPatch)
		for _, r := range rounds {
			p.dropRetagsThatDoHarm(r)
		}
		if len(p.byPatch) == before {
			return rounds, attempt.remainsOf(p.changes)
		}
	}
}

// dropRetagsThatDoHarm adds to byPatch the retags from which some place has to be hidden, but cannot.
func (p *imagePlanner) dropRetagsThatDoHarm(r round) {
	for _, h := range r.hidden {
		if p.canHide(h.change) {
			continue
		}
		for _, t := range r.retags {
			if h.fromAll || h.from == t.from {
				p.byPatch[t.from] = true
			}
		}
	}
}

// retagAttempt is the state of one attempt to make edits with retags.
type retagAttempt struct {
	fields []trackedField
	// unreadable are the lists that have to be hidden from every retag.
	unreadable []hiddenPlace
	// retagged holds the places of the edits that retags make.
	retagged map[*place]bool
	// overridden holds the references whose retags take any digest.
	overridden map[string]bool
}

// trackedField is a field on its way through the retags. Its value is what it holds when the next
// one runs.
type trackedField struct {
	imageField
	change int
	// want is its final value.
	want string
	// needsRetag says that no patch gives it that value.
	needsRetag bool
}

func (p *imagePlanner) newAttempt() *retagAttempt {
	attempt := &retagAttempt{retagged: map[*place]bool{}, overridden: map[string]bool{}}
	for i, c := range p.changes {
		if c.Resource.Kind != "CustomResourceDefinition" { // The transformer skips these.
			p.addFields(attempt, i)
		}
	}
	return attempt
}

// addFields adds the fields of one resource and its variants to an attempt.
func (p *imagePlanner) addFields(attempt *retagAttempt, change int) {
	c := p.changes[change]
	edits := map[string]Edit{}
	for _, e := range c.Edits {
		edits[e.place.pointer()] = e
	}
	for _, r := range c.withVariants() {
		// What the edits add can hold images too, so the search is in their result.
		found := findImageFields(withEdits(r.Node, c.Edits), r.Kind)
		for _, field := range found.fields {
			tracked := trackedField{imageField: field, change: change, want: field.value}
			e, isEdited := edits[field.place.pointer()]
			if isEdited && p.suitsRetag(e, field) {
				attempt.makeByRetag(e, &tracked)
			}
			if !c.Unprinted {
				attempt.fields = append(attempt.fields, tracked)
			}
		}
		for _, list := range found.unreadable {
			attempt.unreadable = append(attempt.unreadable, hiddenPlace{change: change, place: list, fromAll: true})
		}
	}
}

// suitsRetag reports whether a retag can make an edit. The field has the edit's new value.
func (p *imagePlanner) suitsRetag(e Edit, field imageField) bool {
	from := e.At.Node.Text()
	if p.byPatch[from] || (e.overrides && p.byPatch[withoutDigest(from)]) {
		return false
	}
	if isInUnreadableList(field.place) || !canRetag(from, field.value) {
		return false
	}
	return field.isContainerImage() || p.mayUse(field.spec)
}

func (p *imagePlanner) mayUse(spec fieldSpec) bool {
	if !p.withFieldSpecs {
		return false
	}
	works, known := p.workingSpecs[spec]
	if !known {
		works = spec.worksOn(p.changes)
		p.workingSpecs[spec] = works
	}
	return works
}

// makeByRetag notes that a field comes to the retags with its value from before the edit.
func (a *retagAttempt) makeByRetag(e Edit, field *trackedField) {
	field.value = e.At.Node.Text()
	field.needsRetag = true
	a.retagged[e.place] = true
	if e.overrides {
		a.overridden[withoutDigest(field.value)] = true
	}
}

// matchedAs returns the reference that a retag must have in order to replace a value.
func (a *retagAttempt) matchedAs(value string) string {
	if a.overridden[withoutDigest(value)] {
		return withoutDigest(value)
	}
	return value
}

// remainsOf returns the changes with only the edits that patches have to make.
func (a *retagAttempt) remainsOf(changes []Change) []Change {
	needsNoPatch := func(e Edit) bool { return a.retagged[e.place] || e.changesNothing() }
	rest := slices.Clone(changes)
	for i, c := range rest {
		rest[i].Edits = slices.DeleteFunc(slices.Clone(c.Edits), needsNoPatch)
	}
	return rest
}
