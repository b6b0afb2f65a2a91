package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/oci"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// revision is one state of the policy, ready to run.
type revision struct {
	engine *engine.Engine
	// verifying runs only the policy's verify entries.
	verifying  *engine.Engine
	registries *oci.Client
	pool       *oci.Pool
	// cache is the webhook's. It starts empty with each revision, which may name
	// other signers.
	cache *cache
}

func (r *revision) verifies() bool { return len(r.engine.Policy().Spec.Verify) > 0 }

// admitter returns what runs the revision for one object.
func (r *revision) admitter(c *cache, api reader, object *resource.Resource, timeout time.Duration) admit.Admitter {
	cached := c.of(api, object.Namespace, admit.ServiceAccount(object))
	return admit.Admitter{Engine: r.engine, Registries: cached, Accounts: cached, Timeout: timeout}
}

// policyFile holds the last good revision of a file.
type policyFile struct {
	path    string
	current atomic.Pointer[revision]
	// docs is what the current revision was made from.
	docs []*yamledit.Node
	// unenforced, unless it is nil, says what the webhooks lack for the current revision.
	unenforced atomic.Pointer[string]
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
	// An empty config would mean "pin everything" to the function. Here it is more
	// likely a file that is being written.
	i := slices.IndexFunc(file.Resources, func(r *resource.Resource) bool { return r.Kind == config.PolicyKind })
	if i < 0 {
		return false, fmt.Errorf("%s holds no %s: write one, as in deploy/policy.yaml", f.path, config.PolicyKind)
	}
	pool := &oci.Pool{Guarded: true}
	registries, results := pool.Load(file.Resources[i], file.Resources)
	policy := registries.Policy
	if !policy.Records() {
		results.Errorf(report.InvalidConfig, policy.Place("spec.record"), "the controller has no lock, so without the record each deployment would move every pin: remove the field")
	}
	if policy.Spec.Offline {
		results.Errorf(report.InvalidConfig, policy.Place("spec.offline"), "the controller has no lock, so it has to ask the registries: remove the field")
	}
	if results.Failed() {
		return false, errors.New(strings.Join(results.Lines(), "\n"))
	}
	// These warn that an edit may never reach the cluster, but here the object is on its way in.
	policy.Spec.Ignore = append(policy.Spec.Ignore, config.Ignore{Reason: report.Immutable}, config.Ignore{Reason: report.InstallOnlyHook})

	next := &revision{
		engine:     engine.New(policy, registries, registries),
		verifying:  engine.New(admit.VerifyOnly(policy), registries, registries),
		registries: registries,
		pool:       pool,
		cache:      newCache(registries, maxDigestAge),
	}
	if old := f.current.Swap(next); old != nil {
		old.pool.Close() // Requests that still use it are not disturbed.
	}
	f.docs = file.Nodes()
	return true, nil
}

// watch loads the file each second until ctx ends. Polling works however the
// file is replaced, as when the kubelet swaps a link to a ConfigMap's folder.
//
// check says whether the webhooks can enforce the policy. A revision that they cannot is
// put in force all the same, since going on without its verify would let more in.
func (f *policyFile) watch(ctx context.Context, check func() error) {
	var invalid, unenforced lastError
	wait.UntilWithContext(ctx, func(context.Context) {
		changed, loadErr := f.load()
		if changed || loadErr == nil && invalid != "" {
			slog.Info("reloaded the policy", "file", f.path)
		}
		invalid.log("the policy is invalid, so its last good revision stays in force", loadErr)

		checkErr := check()
		unenforced.log("the webhooks cannot enforce the policy, and no replica can start", checkErr)
		if checkErr == nil {
			f.unenforced.Store(nil)
		} else {
			f.unenforced.Store(new(checkErr.Error()))
		}

		if loadErr == nil && checkErr == nil {
			policyValid.Set(1)
		} else {
			policyValid.Set(0)
		}
	}, time.Second)
}

// lastError keeps an error that lasts from being logged each second.
type lastError string

func (l *lastError) log(message string, err error) {
	switch {
	case err == nil:
		*l = ""
	case err.Error() != string(*l):
		*l = lastError(err.Error())
		slog.Error(message, "error", err)
	}
}
