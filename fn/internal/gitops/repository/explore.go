package repository

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// This file finds the cluster of one entry point.
//
// An overlay may patch a deployer's path, so the object is taken from the build of the folder that
// holds it. That folder may in turn be the target of another object:
//
//	clusters/prod  has an object whose target is  apps/prod,  which has an object whose target is …
//
// An object also looks its source and its variables up, and those may be in any folder of the cluster.
// So the search goes in rounds. Each reads all objects of the cluster that the round before has found,
// and gets one step further. It ends when a round has had the same input as the one before.

// maxRounds bounds how deeply deployers can be nested.
const maxRounds = 50

// round is what came of reading all deployers' objects in a cluster.
type round struct {
	// cluster is what those objects lead to.
	*cluster
	// findings holds the warnings about the objects in each folder.
	findings map[*folder]report.Results
	// unfollowed are the targets that lead to no folder that berth reads.
	unfollowed []target
	// mayMissTargets says that some object comes from a build that berth can only guess.
	mayMissTargets bool
	// unbuilt is the path of a folder with deployers' objects whose build has failed, if there is one.
	unbuilt string

	// earlier is the cluster that the objects are read in.
	earlier *tracer
	// isRead holds the objects so far, by their content.
	isRead map[string]bool
	// read are those objects.
	read []*resource.Resource
}

// explore returns the last round for an entry point. It changes nothing, so several calls can run at once.
func (s *search) explore(entry visit) *round {
	last := s.read(&cluster{search: s, visits: []visit{entry}}, entry)
	for range maxRounds {
		next := s.read(last.cluster, entry)
		if next.earlier.digest() == last.earlier.digest() {
			return last
		}
		last = next
	}
	findings := last.findings[entry.folder]
	findings.Warnf(report.EndlessCluster, report.InFile(s.relative(entry.folder.path)), "its deployers are nested more than %d deep, or keep changing each other", maxRounds).
		Fix("break the chain of those that deploy each other or each other's variables")
	last.findings[entry.folder] = findings
	return last
}

// read makes one round.
func (s *search) read(c *cluster, entry visit) *round {
	s.buildAhead(c.visits)
	r := &round{
		cluster:  &cluster{search: s, visits: []visit{c.visits[0]}},
		findings: map[*folder]report.Results{},
		earlier:  &tracer{Cluster: c, hash: sha256.New()},
		isRead:   map[string]bool{},
	}
	for i, v := range c.visits {
		targets := r.targetsIn(v)
		if i == 0 && r.takeBootstrap(targets, entry) {
			break
		}
		for _, t := range targets {
			r.add(v, t)
		}
	}
	return r
}

// targetsIn reads the deployers' objects in one folder.
func (r *round) targetsIn(v visit) []target {
	found := r.search.contentsOf(v)
	var targets []target
	for _, object := range found.deployers {
		targets = append(targets, r.targetsOf(v.apply(object), v, 0)...)
	}
	// Nothing tells whether a release that fails has deployers' objects.
	if found.isUnbuilt && (found.deployers != nil || v.target().Release != nil) {
		r.unbuilt = v.folder.path
		fmt.Fprintln(r.earlier.hash, r.unbuilt)
		// The object of a base may get its path from an overlay, and would be taken to deploy everything.
		targets = slices.DeleteFunc(targets, func(t target) bool { return t.Path == "" })
	}
	for _, t := range targets {
		// What berth does not know about a build may also change the objects in it.
		if v.isGuess() && t.Deployment.Unknown == nil {
			t.Deployment.Unknown = v.target().Deployment.Unknown
		}
		r.mayMissTargets = r.mayMissTargets || v.isGuess()
	}
	return targets
}

// targetsOf returns the targets of an object, and those of the objects that it expands to. depth is
// the number of expansions that have made the object.
func (r *round) targetsOf(object *resource.Resource, v visit, depth int) []target {
	content := object.Node.JSON()
	if r.isRead[content] || depth > maxRounds {
		return nil
	}
	r.isRead[content] = true
	r.read = append(r.read, object)
	fmt.Fprintln(r.earlier.hash, v.folder.path, content)

	targets, findings := r.search.targetsOf(object, r.earlier)
	made, more := r.search.deployers.of(object).Expand(object, r.earlier)
	r.findings[v.folder] = append(r.findings[v.folder], slices.Concat(findings, more)...)
	r.expanded = append(r.expanded, made...)
	for _, deployer := range r.search.deployers.objectsIn(made) {
		targets = append(targets, r.targetsOf(deployer, v, depth+1)...)
	}
	return targets
}

// takeBootstrap looks for a target of the entry point that deploys the entry point itself, as
// bootstrapping a cluster leaves one. The cluster starts from there, since the objects of the entry
// point get the patches and the variables of that target. It reports whether that is new in this
// round, so that the other targets are not yet as the cluster has them.
func (r *round) takeBootstrap(targets []target, entry visit) (isNew bool) {
	for _, t := range targets {
		if t.isBuilt() && entry.standIn == nil && r.search.deploys(t, entry.folder) {
			isNew = r.visits[0].way == nil
			r.visits[0] = entry.next(t)
			fmt.Fprintln(r.earlier.hash, isNew)
			return isNew
		}
	}
	return false
}

// add follows a target that was found in a visit.
func (r *round) add(from visit, t target) {
	if !t.isFollowed() {
		r.unfollowed = append(r.unfollowed, t)
	}
	if t.Release != nil {
		t.folder = cmp.Or(t.folder, from.folder)
	}
	switch {
	case !t.isFollowed() || t.leadsBackTo(from.way) || t.leadsBackTo(r.visits[0].way):
	case t.repeatsTooOften(from.way):
		findings := r.findings[from.folder]
		findings.Warnf(report.EndlessCluster, t.Origin, "its chart leads to itself more than %d times", maxRepeats).Fix("have it render fewer levels of itself")
		r.findings[from.folder] = findings
	default:
		r.visits = append(r.visits, from.next(t))
	}
}

// deploys reports whether a target's folder is f, or is a folder without a kustomization that has f in it.
func (s *search) deploys(t target, f *folder) bool {
	if !f.isWithin(t.folder) {
		return false
	}
	return slices.Contains(s.contentsOf(visit{}.next(t)).folders, f)
}

// tracer is a cluster that hashes its answers. A round adds the objects that it reads.
type tracer struct {
	gitops.Cluster
	hash hash.Hash
}

func (t *tracer) Objects(kind gitops.Kind) []*resource.Resource {
	return t.note(t.Cluster.Objects(kind))
}

func (t *tracer) Find(ref gitops.Reference) []*resource.Resource { return t.note(t.Cluster.Find(ref)) }

func (t *tracer) note(answer []*resource.Resource) []*resource.Resource {
	fmt.Fprintln(t.hash, len(answer))
	for _, object := range answer {
		fmt.Fprintln(t.hash, object.Node.JSON())
	}
	return answer
}

func (t *tracer) digest() string { return string(t.hash.Sum(nil)) }
