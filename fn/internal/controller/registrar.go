package controller

// The MutatingWebhookConfiguration tells the API server which requests to send to the controller,
// and at which paths. Each path ends in a secret token, which token.go explains. This file watches
// that object, and writes a new token into it when a replica starts or the token is old.
//
// The token is stored nowhere else, so the replicas agree on it by watching the same object. The
// manifests in deploy/ leave the paths out, so applying them again keeps the token.

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	registrationclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"

	"berth.fn/berth/fn/internal/problem"
)

const (
	webhookConfigurations = "mutatingwebhookconfigurations"
	// registerAttempts is high because conflicts are common at the start. The other replicas write
	// their tokens at the same time, and also write the caBundle.
	registerAttempts = 50
	// resyncPeriod is how often the informer calls its handler even though nothing has changed.
	// That is how an old token is noticed.
	resyncPeriod = 5 * time.Second
)

// registrar keeps the configuration and this replica's tokens in step. Call register before any
// other method, because the others need the configuration that it reads.
type registrar struct {
	client registrationclient.AdmissionregistrationV1Interface
	tokens tokens
	// latest is the configuration as this replica last saw it. It stays if the object is deleted,
	// since the API server then sends no requests.
	latest atomic.Pointer[registrationv1.MutatingWebhookConfiguration]
}

// webhooks returns the webhooks as they were last seen. The caller must not change them.
func (r *registrar) webhooks() webhookList { return r.latest.Load().Webhooks }

// register reads the configuration, and gives its webhooks a new token. If check finds problems, it
// returns them and writes nothing. A replica that refuses to start thus does not disturb those
// that are running.
func (r *registrar) register(ctx context.Context, check func(webhookList) problems) error {
	backoff := retry.DefaultRetry
	backoff.Steps = registerAttempts
	return retry.RetryOnConflict(backoff, func() error {
		stored, err := r.client.MutatingWebhookConfigurations().Get(ctx, controllerName, metav1.GetOptions{})
		if err != nil {
			return problem.Errorf("reading the MutatingWebhookConfiguration %s: %w", controllerName, err).Fix("apply this version's deploy/ first")
		}
		if err := check(stored.Webhooks).asError(); err != nil {
			return err
		}
		stored, err = r.replaceToken(ctx, stored)
		if err != nil {
			return err
		}
		r.setLatest(stored)
		return nil
	})
}

// replaceToken writes a new token into the paths, and returns the configuration as it is then stored.
func (r *registrar) replaceToken(ctx context.Context, stored *registrationv1.MutatingWebhookConfiguration) (*registrationv1.MutatingWebhookConfiguration, error) {
	next := stored.DeepCopy()
	webhookList(next.Webhooks).setToken(newToken())
	next, err := r.client.MutatingWebhookConfigurations().Update(ctx, next, metav1.UpdateOptions{FieldManager: controllerName})
	if err != nil {
		return nil, fmt.Errorf("writing the paths of the MutatingWebhookConfiguration %s: %w", controllerName, err)
	}
	return next, nil
}

// setLatest makes a state of the configuration the latest known, and its token the current one.
func (r *registrar) setLatest(stored *registrationv1.MutatingWebhookConfiguration) {
	r.latest.Store(stored)
	token := webhookList(stored.Webhooks).token()
	if token != "" {
		r.tokens.setCurrent(token)
	}
}

// run watches the configuration until ctx ends.
func (r *registrar) run(ctx context.Context) {
	byName := fields.OneTermEqualSelector("metadata.name", controllerName)
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.NewListWatchFromClient(r.client.RESTClient(), webhookConfigurations, "", byName),
		ObjectType:    new(registrationv1.MutatingWebhookConfiguration),
		Handler:       onChange(func(stored *registrationv1.MutatingWebhookConfiguration) { r.reconcile(ctx, stored) }),
		ResyncPeriod:  resyncPeriod,
	})
	informer.RunWithContext(ctx)
}

// reconcile takes a state of the configuration as the latest. It then writes a new token if the present one is
// old, or if the webhooks do not all have it.
func (r *registrar) reconcile(ctx context.Context, stored *registrationv1.MutatingWebhookConfiguration) {
	known := r.latest.Load()
	if stored.UID == known.UID && stored.Generation < known.Generation {
		// The informer's first list may be out of date, and have the token that register has replaced.
		return
	}
	r.setLatest(stored)
	hasGoodToken := webhookList(stored.Webhooks).token() != "" && !r.tokens.isCurrentExpired()
	if hasGoodToken || len(stored.Webhooks) == 0 {
		return
	}
	// The new token comes back through the watch. A request that has it sooner waits in tokens.require.
	_, err := r.replaceToken(ctx, stored)
	if err == nil || apierrors.IsConflict(err) {
		return // After a conflict, the watch is about to bring a newer state.
	}
	if !isShuttingDown(ctx) {
		slog.Error("cannot replace the webhook's token", "error", err)
	}
}

// onChange returns an informer's handler that calls handle for each object that is added or
// updated. The informer must be for objects of type *T, or the type assertions panic.
func onChange[T any](handle func(*T)) toolscache.ResourceEventHandler {
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { handle(object.(*T)) },
		UpdateFunc: func(_, object any) { handle(object.(*T)) },
	}
}
