package controller

// This file loads the policy, and loads it again when its file changes. Each version of the file
// that is valid becomes a revision. A request or a pass of the schedule uses the revision that is
// current when it begins.

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/oci"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// revision is one version of the policy, ready to run.
type revision struct {
	engine *engine.Engine
	// verifyEngine runs only the policy's verify entries.
	verifyEngine *engine.Engine
	registries   *oci.Client
	pool         *oci.Pool
	// cache serves the webhook. Each revision has its own, because a cached verification holds only
	// for the signers of one revision.
	cache *cache
}

// newRevision reads a policy. items are the resources among which it finds those that it extends.
func newRevision(doc *resource.Resource, items []*resource.Resource) (*revision, report.Results) {
	pool := &oci.Pool{Guarded: true}
	registries, results := pool.Load(doc, items)
	policy := registries.Policy
	if !policy.Records() {
		results.Errorf(report.InvalidConfig, policy.Place("spec.record"),
			"the controller has no lock, so without the record each deployment would move every pin").Fix("remove the field")
	}
	if policy.Spec.Offline {
		results.Errorf(report.InvalidConfig, policy.Place("spec.offline"),
			"the controller has no lock, so it has to ask the registries").Fix("remove the field")
	}
	if results.Failed() {
		return nil, results
	}
	// These two warnings say that an edit to a file may never reach the cluster. They do not apply
	// to an object that is on its way into the cluster.
	policy.Spec.Ignore = append(policy.Spec.Ignore, config.Ignore{Reason: report.Immutable}, config.Ignore{Reason: report.InstallOnlyHook})

	return &revision{
		engine:       engine.New(policy, registries, registries),
		verifyEngine: engine.New(admit.VerifyOnly(policy), registries, registries),
		registries:   registries,
		pool:         pool,
		cache:        newWebhookCache(registries),
	}, results
}

func (r *revision) verifies() bool { return len(r.engine.Policy().Spec.Verify) > 0 }

// admitter returns an Admitter that runs the revision on one object, with that object's pull Secrets.
func (r *revision) admitter(c *cache, api reader, object *resource.Resource) admit.Admitter {
	cached := c.forObject(api, object.Namespace, admit.ServiceAccount(object))
	return admit.Admitter{Engine: r.engine, Registries: cached, Accounts: cached}
}

// policyFile holds the last good revision of a file. One goroutine loads it, and any may read
// current and unenforced.
type policyFile struct {
	path    string
	current atomic.Pointer[revision]
	// docs is what the current revision was made from.
	docs []*yamledit.Node
	// unenforced says what the webhooks lack for the current revision. It is nil before the first check.
	unenforced atomic.Pointer[problems]
}

// load reads the file, and reports whether it has put a new revision in force.
func (f *policyFile) load() (changed bool, err error) {
	file, err := files.Read(f.path)
	if err != nil {
		return false, err
	}
	if f.docs != nil && slices.EqualFunc(f.docs, file.Nodes(), yamledit.Equal) {
		return false, nil
	}
	// berth's KRM function takes a missing policy to mean "pin everything". Here it is an error,
	// because it more likely means that the file is still being written.
	i := slices.IndexFunc(file.Resources, func(r *resource.Resource) bool { return r.Kind == config.PolicyKind })
	if i < 0 {
		return false, problem.Errorf("%s holds no %s", f.path, config.PolicyKind).Fix("write one, as in deploy/policy.yaml")
	}
	next, results := newRevision(file.Resources[i], file.Resources)
	if results.Failed() {
		return false, errors.New(strings.Join(results.Lines(), "\n"))
	}
	old := f.current.Swap(next)
	if old != nil {
		old.pool.Close() // This drops only idle connections, so requests that still use it go on.
	}
	f.docs = file.Nodes()
	return true, nil
}

// watch reloads the file each second until ctx ends. Polling works however the file is replaced,
// as when the kubelet swaps a link to a ConfigMap's folder.
//
// check returns what keeps the webhooks from enforcing the current revision, such as a missing
// webhook for its verify entries. watch logs that and sets a metric. The revision stays in force,
// because going back to one without those entries would let more images in.
func (f *policyFile) watch(ctx context.Context, check func() problems) {
	invalidLog := errorLog{message: "the policy is invalid, so its last good revision stays in force"}
	unenforcedLog := errorLog{message: "the webhooks cannot enforce the policy, and no replica can start"}
	wait.UntilWithContext(ctx, func(context.Context) {
		changed, err := f.load()
		isMended := err == nil && invalidLog.isFailing()
		if changed || isMended {
			slog.Info("reloaded the policy", "file", f.path)
		}
		invalidLog.logIfChanged(err)

		unenforced := check()
		unenforcedLog.logIfChanged(unenforced.asError())
		f.unenforced.Store(&unenforced)

		if err == nil && len(unenforced) == 0 {
			policyValid.Set(1)
		} else {
			policyValid.Set(0)
		}
	}, time.Second)
}

// warnings returns what the webhooks lack for the current revision, as admission warnings.
func (f *policyFile) warnings() []string {
	unenforced := f.unenforced.Load()
	if unenforced == nil || len(*unenforced) == 0 {
		return nil
	}
	var lines []string
	for _, p := range *unenforced {
		lines = append(lines, p.Error())
	}
	// There is at least one line, because the list is not empty.
	lines[0] = controllerName + ": " + lines[0]
	return lines
}

// errorLog keeps an error that lasts from being logged each second.
type errorLog struct {
	message string
	// lastLogged is "" while there is no error.
	lastLogged string
}

func (l *errorLog) isFailing() bool { return l.lastLogged != "" }

// logIfChanged logs err unless it is the same as last time. Call it after every attempt. A nil err
// logs nothing, and lets the next error be logged again.
func (l *errorLog) logIfChanged(err error) {
	if err == nil {
		l.lastLogged = ""
		return
	}
	if err.Error() != l.lastLogged {
		l.lastLogged = err.Error()
		slog.Error(l.message, "error", err)
	}
}
