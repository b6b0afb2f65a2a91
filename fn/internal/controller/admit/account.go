package admit

// Kubernetes copies a ServiceAccount's pull Secrets only into pods that list none. So when the
// policy gives a pod its first pull Secret, the engine has to add those of the account as well.
// This file reads them for the engine.

import (
	"context"
	"sync"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Accounts reads the ServiceAccounts of a request's namespace.
type Accounts interface {
	// PullSecrets returns the names of an account's pull Secrets, or none if it does not exist.
	PullSecrets(ctx context.Context, account string) ([]string, error)
}

// accountReader reads ServiceAccounts during the engine's run on one object. It is safe for concurrent use.
type accountReader struct {
	// accounts may be nil.
	accounts Accounts
	object   *resource.Resource

	mu sync.Mutex
	// failures has an error for each read that has failed. The request must then be denied,
	// because its pods would lose the account's pull Secrets.
	failures report.Results
}

// readPullSecrets returns the names of an account's pull Secrets. The engine's callback has no
// error result, so a failure is added to r.failures.
func (r *accountReader) readPullSecrets(ctx context.Context, namespace, account string) []string {
	// A resource that is embedded in the object may name a namespace that its author cannot read.
	if r.accounts == nil || namespace != r.object.Namespace {
		return nil
	}
	secrets, err := r.accounts.PullSecrets(ctx, account)
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failures.Errorf(report.Unreachable, report.Place{Resource: r.object},
			"would lose the pull Secrets of the service account %q, which cannot be read: %v", account, err).
			Fix("try again, or write its imagePullSecrets into the workload")
	}
	return secrets
}
