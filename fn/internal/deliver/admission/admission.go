// Package admission delivers edits through a MutatingAdmissionPolicy, with which the API server makes them
// in each new Pod.
//
// The engine decides every edit, and this package puts the decisions into a table. The CEL in policy.tmpl
// only spells an image as the table does, and looks it up.
//
//	reach.go      which edits a Pod can get, and which clusters have the policy
//	table.go      the table, and the look-up as the CEL does it
//	images.go     the entries that hold for any Pod
//	workloads.go  the entries for the Pods of one workload
//	file.go       the table as a file
//	stored.go     the file on disk as a table
package admission

import (
	"fmt"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Policy is the admission policy of one WorkloadPolicy.
type Policy struct {
	// Path is that of its file.
	Path string

	engine   *engine.Engine
	settings *config.Admission
	stored   stored
}

// PathOf returns the file that a WorkloadPolicy's document names for its admission policy, or "".
func PathOf(doc *resource.Resource) string {
	path := doc.Node.Get("spec").Get("admission").Get("path").Text()
	if doc.Kind != config.PolicyKind || path == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(doc.File), filepath.FromSlash(path))
}

// Open reads the file of an engine's policy, which need not exist yet. It fails if that lies outside the
// repository at root, is somebody else's, or could not do what the policy asks.
func Open(e *engine.Engine, root string) (*Policy, *problem.Error) {
	p := &Policy{Path: PathOf(e.Policy().Documents()[0]), engine: e, settings: e.Policy().Spec.Admission}
	if !files.IsWithin(files.Resolve(p.Path), root) {
		return nil, problem.Errorf("%s lies outside the repository, where berth does not write", p.Path).Fix("name a file in a folder that the cluster deploys")
	}
	if len(validation.IsDNS1123Subdomain(p.name()+inKubeSystem)) > 0 {
		return nil, problem.Errorf("%q cannot be the name of an object in a cluster", p.name()).Fix("name the policy with lower-case letters, digits and dashes")
	}
	for i, listed := range p.Listed() {
		image := imageref.Split(p.settings.Images[i])
		rules := e.RulesFor(listed)
		j := slices.IndexFunc(rules, func(r config.ImageRule) bool { return r.Match.Matches(image) })
		if j >= 0 && rules[j].Update == config.EveryRun {
			return nil, problem.Errorf("the rule for %q has update: everyRun, which a table cannot do", image).Fix("give it a rule with another update, or do not list it")
		}
	}
	var err *problem.Error
	p.stored, err = readStored(p.Path)
	return p, err
}

// name returns that of the objects in the cluster.
func (p *Policy) name() string { return "berth-" + p.engine.Policy().Name() }

// Exists reports whether the file is on disk.
func (p *Policy) Exists() bool { return p.stored.file != nil }

// Listed returns a resource for each entry of spec.admission.images, which a run locks like any other.
// Its name is that field of the policy.
func (p *Policy) Listed() []*resource.Resource {
	var listed []*resource.Resource
	for i, image := range p.settings.Images {
		listed = append(listed, optedIn(standIn(fmt.Sprintf("spec.admission.images[%d]", i), image)))
	}
	return listed
}

// Pins returns those in the file, under the names by which the lock knows them.
func (p *Policy) Pins() []imageref.Ref {
	var pins []imageref.Ref
	for key, to := range p.stored.table.images {
		if pinned := imageref.Split(to); pinned.Name == keepName && pinned.Digest != "" && pinned.Tag == imageref.Split(key).Tag {
			pinned.Name = imageref.Split(p.stored.table.source(key)).Name
			pins = append(pins, pinned)
		}
	}
	return pins
}

// Run is what a command has found out about the Pods of a policy's clusters.
type Run struct {
	// Own are the decisions under this policy. Others are those under other policies.
	Own, Others []engine.Decided
	// Unrendered are the releases that a marker excludes.
	Unrendered []*resource.Resource
	Lock       *lock.Lock
	// Decide runs the policy on further resources, with the digests that the lock has.
	Decide func([]*resource.Resource) []engine.Decided
	// IsPartial says that some units were left out or have failed. The file then loses no entry.
	IsPartial bool
}

// Deliver returns the file to save, or nil if that is up to date. The warnings are about edits that the
// table cannot hold.
func (p *Policy) Deliver(run Run) (*files.File, report.Results) {
	b := newBuilder(p.engine, run.Lock)
	if run.IsPartial {
		b.keep(p.stored.table)
	}
	b.addExemptions(run)
	b.addImages(run)
	b.addWorkloads(run)

	text, tooLarge := p.render(b.table)
	if tooLarge != nil {
		b.results.Errorf(report.InvalidResource, report.InFile(p.Path), "%v", tooLarge)
	}
	if tooLarge != nil || p.stored.isSameAs(text) {
		return nil, b.results
	}
	return files.Create(p.Path, text), b.results
}
