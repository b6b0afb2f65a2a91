package crd

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// This file makes a description of a list of findings, by deciding which of them belong to the
// resource as a whole and which share a part.
//
// A finding goes to the outermost object from which berth can create its field. The setting is
// then written even if the author has left out the objects in between.

// assembly is a description in the making.
type assembly struct {
	// whole has the paths that belong to the resource itself.
	whole config.Fields
	parts []*config.Part
	// partsByID holds the same parts. Several have one ID if an object has two fields for a setting.
	partsByID map[stemAt][]*config.Part
	// images holds where each image went, so that its pull policy can join it. The two have the
	// same stem and stand in the same object.
	images map[stemAt]target
	// hasPodSetting holds the pod settings for which each part has got a field.
	hasPodSetting map[podSetting]bool
}

// stemAt is the path of an object, with a name that tells apart the groups of fields in it. The
// fields exporterImage and proxyImage of spec have the stems exporter and proxy.
type stemAt struct{ path, stem string }

// podSetting is one pod setting of one part.
type podSetting struct {
	part    stemAt
	setting config.Setting
}

// target is the description of the resource or of a part, to which findings are added.
type target struct {
	*config.Fields
	// depth is that of the object from which its paths start.
	depth int
}

func assemble(findings []finding) *config.Kind {
	// Of two fields for one setting, the one nearer to the part is the part's own. Among equally
	// near ones the images go first, so that the pull policies can join them.
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Or(
			a.depthInPart()-b.depthInPart(),
			slices.Index(namedSettings, a.setting)-slices.Index(namedSettings, b.setting),
		)
	})
	a := assembly{
		partsByID:     map[stemAt][]*config.Part{},
		images:        map[stemAt]target{},
		hasPodSetting: map[podSetting]bool{},
	}
	for _, f := range findings {
		switch f.setting {
		case containers, volumes:
			a.addList(f)
		case config.Images:
			a.images[imageKey(f)] = a.add(f)
		case config.PullPolicy:
			a.addPullPolicy(f)
		default:
			a.addPodSetting(f)
		}
	}
	kind := &config.Kind{Fields: a.whole}
	for _, p := range a.parts {
		kind.Parts = append(kind.Parts, *p)
	}
	return kind
}

// imageKey returns what an image has in common with its pull policy.
func imageKey(f finding) stemAt {
	return stemAt{path: joinSteps(f.in.steps), stem: fold(f.stem)}
}

// addList adds a list of containers or volumes.
func (a *assembly) addList(f finding) {
	t := a.outermostTarget(f)
	path := parsePath(f.pathFrom(t.depth) + everyItem)
	if f.setting == volumes {
		t.Volumes = append(t.Volumes, path)
	} else {
		t.Containers = append(t.Containers, path)
	}
	t.Withhold = append(t.Withhold, f.withhold...)
}

// addPullPolicy adds a pull policy to the description that has its image, if it can.
func (a *assembly) addPullPolicy(f finding) {
	image, hasImage := a.images[imageKey(f)]
	canCreateField := hasImage && image.depth >= f.in.mustExistDepth
	if canCreateField && image.PullPolicy.IsZero() && f.withhold == nil {
		image.set(f)
	} else {
		a.add(f)
	}
}

func (a *assembly) addPodSetting(f finding) {
	key := podSetting{
		part:    stemAt{path: f.in.pathTo(f.in.partDepth), stem: fold(f.stem)},
		setting: f.setting,
	}
	if a.hasPodSetting[key] {
		a.addOverride(f)
		return
	}
	a.hasPodSetting[key] = true
	a.add(f)
}

// addOverride adds a second field for a pod setting, such as the tolerations of a pod template
// that is laid over the operator's. Its list replaces the first. A description can say that only
// if the first is the resource's own, so any other such field is left out.
func (a *assembly) addOverride(f finding) {
	overridesResource := f.in.partDepth == 0 && f.stem == "" && !f.fitsIn(&a.whole)
	if !overridesResource {
		return
	}
	part := a.partWithRoom(f, f.in.depth())
	part.Fallback = true
	target{Fields: &part.Fields, depth: f.in.depth()}.set(f)
}

// add adds a finding to the outermost object from which its field can be created, and returns
// where it went. If that has a path for the setting already, the finding's own object becomes a part.
func (a *assembly) add(f finding) target {
	t := a.outermostTarget(f)
	if !f.fitsIn(t.Fields) {
		part := a.partWithRoom(f, f.in.depth())
		t = target{Fields: &part.Fields, depth: f.in.depth()}
	}
	t.set(f)
	return t
}

// set gives the target the path of a finding's setting.
func (t target) set(f finding) {
	*f.pathIn(t.Fields) = parsePath(f.pathFrom(t.depth))
	t.Withhold = append(t.Withhold, f.withhold...)
}

// outermostTarget returns the resource or the part at the outermost object from which a finding's
// field can be created. A finding that withholds something always gets a part, or it would be
// withheld in the entire resource.
func (a *assembly) outermostTarget(f finding) target {
	depth := f.in.mustExistDepth
	if depth == 0 && f.stem == "" && f.withhold == nil {
		return target{Fields: &a.whole}
	}
	id := partID(f, depth)
	if a.partsByID[id] == nil {
		a.newPart(id)
	}
	return target{Fields: &a.partsByID[id][0].Fields, depth: depth}
}

// partWithRoom returns a part that stands at some depth on the way to a finding, and has no path
// for its setting yet.
func (a *assembly) partWithRoom(f finding, depth int) *config.Part {
	id := partID(f, depth)
	for _, part := range a.partsByID[id] {
		if f.fitsIn(&part.Fields) {
			return part
		}
	}
	return a.newPart(id)
}

// partID returns the at and the name of a part that stands at some depth on the way to a finding.
func partID(f finding, depth int) stemAt {
	return stemAt{path: f.in.pathTo(depth), stem: f.partName()}
}

func (a *assembly) newPart(id stemAt) *config.Part {
	part := &config.Part{Name: id.stem}
	if id.path != "" {
		part.At = []fieldpath.Pattern{parsePath(id.path)}
	}
	a.parts = append(a.parts, part)
	a.partsByID[id] = append(a.partsByID[id], part)
	return part
}
