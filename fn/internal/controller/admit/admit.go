// Package admit decides what the policy means for an object on its way into a
// cluster.
//
// It works out which parts of the object are the author's, and leaves the
// planning to the engine. Like the engine, it does no I/O of its own.
package admit

import (
	"context"
	"slices"
	"time"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/oci/imageref"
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
	// Accounts may be nil.
	Accounts Accounts
	// Timeout, unless it is zero, shortens the policy's.
	Timeout time.Duration
}

// Admit returns the object to store. It must not be stored if the results have an error.
func (a Admitter) Admit(ctx context.Context, req Request) (*yamledit.Node, report.Results) {
	action := req.Action()
	switch {
	case action == Apply && req.Old == nil:
		return a.run(ctx, req, config.Apply, &limits{})
	case action == Apply:
		// The stored list counts, since a rollback brings an older one and `kubectl replace` none.
		return a.update(ctx, req, config.Apply, &limits{rolledBack: RolledBack(req.Old)})
	case action == Refresh:
		only := parseBuilds(req.Object.Annotations.Get(RefreshAnnotation))
		return a.update(ctx, req, config.Update, &limits{rolledBack: RolledBack(req.Object), only: only})
	case action == Restore && req.changesPods():
		return a.restore(req)
	}
	return req.Object.Node, nil
}

// update is run for an object that replaces a stored one. It keeps what berth has noted on that.
func (a Admitter) update(ctx context.Context, req Request, mode config.Mode, l *limits) (*yamledit.Node, report.Results) {
	object, results := a.run(ctx, req, mode, l)
	object = a.noteRollbacks(req, object, l.rolledBack)
	if mode == config.Apply && !annotationAt(object, RolloutAnnotation).IsSet() {
		object = annotate(object, RolloutAnnotation, req.Old.Annotations.Get(RolloutAnnotation))
	}
	return object, append(results, l.warnings(req.Object)...)
}

func (a Admitter) policyName() string { return a.Engine.Policy().Name() }

// run has the engine edit the request's object.
func (a Admitter) run(ctx context.Context, req Request, mode config.Mode, l *limits) (*yamledit.Node, report.Results) {
	d, err := newDraft(req, a.policyName())
	if err != nil {
		return invalidRecord(req, err)
	}
	object, err := d.Apply()
	if err != nil {
		return invalidRecord(req, err)
	}
	var unread report.Results
	out := a.Engine.With(a.Registries, a.Registries).Run(ctx, engine.Job{
		Items:          []*resource.Resource{deployed(req.Object, object)},
		Mode:           mode,
		Cluster:        &engine.Cluster{Replaced: req.replaced(), Running: digestsOf(req.Old), MayMove: l.mayMove, Timeout: a.Timeout},
		AccountSecrets: a.accountSecrets(ctx, req.Object, &unread),
	})
	return d.complete(out.Items[0]), append(out.Results, unread...)
}

// deployed returns r with a new node, as the engine is to see it. kustomize's
// annotations mean nothing in a cluster. They would otherwise let an object skip the
// policy as local configuration, or match the selectors of another namespace.
func deployed(r *resource.Resource, node *yamledit.Node) *resource.Resource {
	r = r.As(node)
	r.Annotations = resource.New(set(node, annotationAt(node, resource.LocalConfig), nil)).Annotations
	r.Former = resource.Former{}
	return r
}

// replaced returns the old object's edits whose digests the new one is to keep. They
// may be any policy's, so that renaming the policy restarts nothing.
func (r Request) replaced() []record.Edit {
	edits := undo(r.Old).Edits
	if edits == nil || yamledit.Equal(recordAt(r.Object.Node).Node, recordAt(r.Old.Node).Node) {
		return edits
	}
	// When berth has moved an adopted digest, a re-apply and a rollback both bring the
	// author's digest back. Only a rollback also brings an older record, and it must
	// get that digest, so the moved one is dropped.
	return slices.DeleteFunc(edits, func(e record.Edit) bool { return imageref.Split(e.Word.Text).Digest != "" })
}

func invalidRecord(req Request, err error) (*yamledit.Node, report.Results) {
	var results report.Results
	results.Errorf(report.InvalidRecord, report.Place{Resource: req.Object, Field: recordAt(req.Object.Node).String()}, "%v", err)
	return req.Object.Node, results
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
