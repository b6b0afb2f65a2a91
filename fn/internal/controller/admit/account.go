package admit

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

// accountSecrets returns the engine's Job.AccountSecrets for an object. An account that cannot
// be read adds an error to failures, since its pods would lose their logins.
func (a Admitter) accountSecrets(ctx context.Context, object *resource.Resource, failures *report.Results) func(namespace, name string) []string {
	var mu sync.Mutex
	return func(namespace, name string) []string {
		// A resource that is embedded in the object may name a namespace that its author cannot read.
		if a.Accounts == nil || namespace != object.Namespace {
			return nil
		}
		secrets, err := a.Accounts.PullSecrets(ctx, name)
		if err != nil {
			mu.Lock()
			defer mu.Unlock()
			failures.Errorf(report.Unreachable, report.Place{Resource: object},
				"would lose the pull Secrets of the service account %q, which cannot be read: %v: try again, or write its imagePullSecrets into the workload", name, err)
		}
		return secrets
	}
}
