package controller

// When the policy gives a pod its first pull Secret, Kubernetes stops adding those of the pod's
// ServiceAccount. berth then copies their names into the workload. This file reads those names.

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.fn/berth/fn/internal/memo"
)

const (
	// maxAccountAge is how long a ServiceAccount is cached, so that a burst of requests reads it once.
	// It is short because an outdated name that is copied into a workload stays there.
	maxAccountAge = 5 * time.Second
	// accountTimeout limits one read. The registries may use 7 of a webhook's default 10 seconds, and
	// this fits into the rest.
	accountTimeout = 2 * time.Second
)

// accountResult is the outcome of reading a ServiceAccount.
type accountResult struct {
	names []string
	err   error
}

// PullSecrets implements admit.Accounts. An account that does not exist has no pull Secrets.
// Neither that answer nor a failure is cached.
func (c *objectCache) PullSecrets(ctx context.Context, account string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, accountTimeout)
	defer cancel()
	found := getOrCompute(ctx, &c.accounts, joinKey(c.namespace, account), func() (accountResult, time.Duration) {
		var stored corev1.ServiceAccount
		if err := c.api.read(ctx, "serviceaccounts", c.namespace, account, &stored); err != nil {
			return accountResult{err: client.IgnoreNotFound(err)}, memo.NotShared
		}
		return accountResult{names: pullSecretNamesOf(&stored)}, maxAccountAge
	})
	return found.names, found.err
}

func pullSecretNamesOf(account *corev1.ServiceAccount) []string {
	var names []string
	for _, ref := range account.ImagePullSecrets {
		if ref.Name != "" {
			names = append(names, ref.Name)
		}
	}
	return names
}
