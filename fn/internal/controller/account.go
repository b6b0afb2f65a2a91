package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// maxAccountAge spares a burst of requests the API server. It is short, because
	// the account's pull Secrets are copied into the workload, and stay there.
	maxAccountAge = 5 * time.Second
	// accountTimeout fits into the time that the webhook has left after the registries.
	accountTimeout = 2 * time.Second
)

// accountSecrets is the outcome of reading a ServiceAccount.
type accountSecrets struct {
	names []string
	err   error
}

// PullSecrets implements admit.Accounts.
func (s objectCache) PullSecrets(ctx context.Context, account string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, accountTimeout)
	defer cancel()
	found := s.accounts.do(ctx, key(s.namespace, account), false, func() (accountSecrets, bool) {
		var stored corev1.ServiceAccount
		err := s.api.read(ctx, "serviceaccounts", s.namespace, account, &stored)
		secrets := accountSecrets{err: client.IgnoreNotFound(err)}
		for _, ref := range stored.ImagePullSecrets {
			if ref.Name != "" {
				secrets.names = append(secrets.names, ref.Name)
			}
		}
		return secrets, err == nil
	})
	return found.names, found.err
}
