// Package admit decides what the policy means for an object on its way into a
// cluster.
//
// It works out which parts of the object are the author's, and leaves the
// planning to the engine. Like the engine, it does no I/O of its own. Start at
// Request.Action, which says what a request gets, and at Admitter.Admit.
//
// These terms are used throughout:
//
//   - The stored object is the one in the cluster, which an update replaces.
//   - The record is the annotation berth.fn/applied. It lists berth's edits to an object, each with
//     its policy and the value that the author wrote, so that the edits can be undone.
//   - A pin is an edit that adds a digest to an image's tag, as in app:1 to app:1@sha256:a.
//   - A build is a tag with one of the digests that it has had.
//   - An adopted digest is one that the author wrote, and that a rule with `adopt` lets berth move.
package admit

import (
	"context"
	"slices"
	"time"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Admitter runs a policy for one request.
type Admitter struct {
	Engine *engine.Engine
	// Registries looks images up with the logins of the request's namespace.
	Registries interface {
		engine.Resolver
		engine.Verifier
	}
	// Accounts reads the request's ServiceAccounts. If it is nil, they count as having no pull Secrets.
	Accounts Accounts
	// Timeout is the time for all requests to registries. If it is 0, only the policy's timeout applies.
	Timeout time.Duration
}

// Admit returns the object to store. It must not be stored if the results have an error.
func (a Admitter) Admit(ctx context.Context, req Request) (*yamledit.Node, report.Results) {
	switch req.Action() {
	case Apply:
		if req.IsCreate() {
			out := a.applyPolicy(ctx, req, deploying, moveFilter{})
			return out.object, out.results
		}
		return a.redeploy(ctx, req)
	case Refresh:
		requested := parseBuilds(req.Object.Annotations.Get(RefreshAnnotation))
		return a.applyPolicyToUpdate(ctx, req, refreshing, moveFilter{rolledBack: RolledBack(req.Object), requested: requested})
	case Restore:
		if req.changesPods() {
			return a.restore(req)
		}
	}
	return req.Object.Node, nil
}

// redeploy applies the policy to an update that changes the pods' spec.
//
// The request's own annotations cannot be relied on: a rollback brings older ones, and
// `kubectl replace` brings none. So the list of rolled-back builds is taken from the stored
// object, and so is the schedule's note of a rollout if the request has none.
func (a Admitter) redeploy(ctx context.Context, req Request) (*yamledit.Node, report.Results) {
	object, results := a.applyPolicyToUpdate(ctx, req, deploying, moveFilter{rolledBack: RolledBack(req.Old)})
	if !annotationAt(object, RolloutAnnotation).IsSet() {
		object = withAnnotation(object, RolloutAnnotation, req.Old.Annotations.Get(RolloutAnnotation))
	}
	return object, results
}

// applyPolicyToUpdate is applyPolicy plus the handling of rollbacks. The object that it returns has
// an up-to-date list of rolled-back builds, and the results warn of each pin that the list has held.
func (a Admitter) applyPolicyToUpdate(ctx context.Context, req Request, mode pinMode, filter moveFilter) (*yamledit.Node, report.Results) {
	out := a.applyPolicy(ctx, req, mode, filter)
	object := a.withRolledBackList(req, out.object, filter.rolledBack)
	return object, append(out.results, filter.rollbackWarnings(req.Object, out.proposed)...)
}

func (a Admitter) policyName() string { return a.Engine.Policy().Name() }

// outcome is what the policy has made of an object.
type outcome struct {
	object  *yamledit.Node
	results report.Results
	// proposed has a build for each pin that the engine wanted to move, whether or not that was allowed.
	proposed []Build
}

// applyPolicy has the engine edit the request's object, starting from what its author wrote.
func (a Admitter) applyPolicy(ctx context.Context, req Request, mode pinMode, filter moveFilter) outcome {
	d, err := newDraft(req, a.policyName())
	if err != nil {
		return outcome{object: req.Object.Node, results: invalidRecord(req, err)}
	}
	object, err := d.Apply()
	if err != nil {
		return outcome{object: req.Object.Node, results: invalidRecord(req, err)}
	}

	accounts := &accountReader{accounts: a.Accounts, object: req.Object}
	input := engine.Input{
		Items:          []*resource.Resource{withoutKustomizeMetadata(req.Object, object)},
		AccountSecrets: func(namespace, name string) []string { return accounts.readPullSecrets(ctx, namespace, name) },
	}
	var proposed []Build
	sources := engine.Sources{
		Earlier: inheritedDigests(req.inheritedEdits()).find,
		Outages: tolerateOutages(req.Old),
		// The engine tells of a proposed move only by asking about it, so the builds are collected here.
		MayMove: func(image, digest string) bool {
			build := newBuild(image, digest)
			proposed = append(proposed, build)
			return filter.allows(build)
		},
	}
	edited := a.runEngine(ctx, input, sources, mode)
	return outcome{
		object:   d.putBack(edited.Items[0]), // The engine returns one item for each that it was given.
		results:  append(edited.Results, accounts.failures...),
		proposed: proposed,
	}
}

// withoutKustomizeMetadata returns the resource for the engine to edit, which is r with node as its
// content. It hides kustomize's annotations from the engine, but leaves them in node. They mean
// nothing in a cluster, and would let an object skip the policy as local configuration, or match
// the selectors for a namespace that it claims to have had.
func withoutKustomizeMetadata(r *resource.Resource, node *yamledit.Node) *resource.Resource {
	r = r.As(node)
	withoutLocalConfig := withField(node, annotationAt(node, resource.LocalConfig), nil)
	r.Annotations = resource.New(withoutLocalConfig).Annotations
	r.Former = resource.Former{}
	return r
}

// inheritedEdits returns the stored object's edits whose digests the new object is to keep. They
// may be any policy's, so that renaming the policy restarts nothing.
//
// An adopted digest needs care. Suppose that the author wrote app:1@sha256:a, and berth has moved
// that to app:1@sha256:b. Two kinds of request then bring app:1@sha256:a back:
//
//   - Applying the manifest again leaves the stored record in place. The object must keep b.
//   - A rollback brings an older record. The object must get a, so the edit is not inherited.
func (r Request) inheritedEdits() []record.Edit {
	if r.IsCreate() {
		return nil
	}
	edits := undoStored(r.Old).Edits
	if !r.changesRecord() {
		return edits
	}
	return slices.DeleteFunc(edits, movesAdoptedDigest)
}

// invalidRecord returns the error that denies a request whose record cannot be read or applied.
func invalidRecord(req Request, err error) report.Results {
	var results report.Results
	results.Errorf(report.InvalidRecord, report.Place{Resource: req.Object, Field: recordAt(req.Object.Node).String()}, "%v", err)
	return results
}

// digestsOf returns the digests that the pods of a stored object run. r may be nil.
func digestsOf(r *resource.Resource) []string {
	if r == nil {
		return nil
	}
	var digests []string
	for _, c := range KindOf(r).containers(r.Node) {
		digests = append(digests, imageref.Split(c.imageText()).Digest)
	}
	return digests
}
