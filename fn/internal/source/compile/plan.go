package compile

import (
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
)

// plan decides on the unit's edits, once those of the units that it includes are final.
func (u *unit) plan() {
	if !u.isCompiled() {
		return
	}
	if u.hasLastWord() && u.fail(report.InvalidResource, u.compare()) {
		return
	}
	for _, e := range u.edits {
		e.on = e.withheld == ""
	}
	u.refresh()
}

// compare finds the edits of each build, and withholds those that not all share.
func (u *unit) compare() error {
	type id struct {
		group, kind, name, namespace string
		nth                          int // Two overlays of one base bring resources that first had one name.
	}
	type version struct {
		build *build
		index int
	}
	var order []id
	versions := map[id][]version{}
	for _, b := range u.builds {
		v := b.look()
		if v.err != nil {
			return v.err
		}
		namesakes := map[id]int{}
		for i, c := range v.changes() {
			b.changes = append(b.changes, plannedChange{Change: c})
			first := id{c.Resource.Group, c.Resource.Kind, c.FirstName, c.FirstNamespace, 0}
			key := first
			key.nth, namesakes[first] = namesakes[first], namesakes[first]+1
			if versions[key] == nil {
				order = append(order, key)
			}
			versions[key] = append(versions[key], version{b, i})
		}
	}
	for _, key := range order {
		var changes []*plannedChange
		var builds []*build
		for _, v := range versions[key] {
			changes, builds = append(changes, &v.build.changes[v.index]), append(builds, v.build)
		}
		u.share(changes, builds)
	}
	return nil
}

// share makes one change of those that the builds have for one resource.
func (u *unit) share(changes []*plannedChange, builds []*build) {
	states, wantedBy := map[string]*edit{}, map[*edit][]*build{}
	for i, c := range changes {
		for _, e := range c.Edits {
			key := e.String()
			if states[key] == nil {
				states[key] = u.newEdit(c.Resource, c.FirstName, e.At.String(), e.Value.JSON())
			}
			state := states[key]
			c.states, wantedBy[state] = append(c.states, state), append(wantedBy[state], builds[i])
			if d := builds[i].given.Deployment(); d.Overrides(e.At) {
				state.withhold(fmt.Sprintf("%s overrides it afterwards with commonMetadata: set the value there", d))
			}
		}
	}
	for state, some := range wantedBy {
		if i := slices.IndexFunc(builds, func(b *build) bool { return !slices.Contains(some, b) }); i >= 0 {
			state.withhold(fmt.Sprintf("it is right for %s but not for %s, and both deploy this folder: give each an overlay of its own",
				some[0].given.Deployment(), builds[i].given.Deployment()))
		}
	}
	shared := *changes[0]
	for _, c := range changes[1:] {
		shared.Variants = append(shared.Variants, c.Resource)
	}
	u.shared = append(u.shared, shared)
}
