package controller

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
)

const webhookConfigurations = "mutatingwebhookconfigurations"

// registrar follows the MutatingWebhookConfiguration, and keeps a token in its paths.
//
// The token is stored nowhere else, so the replicas agree on it by watching that one
// object. deploy/ leaves the paths out, and applying it again therefore keeps them.
type registrar struct {
	client registrationclient.AdmissionregistrationV1Interface
	tokens tokens
	stored atomic.Pointer[registrationv1.MutatingWebhookConfiguration]
}

// webhooks returns them as they were last seen. The caller must not change them.
func (r *registrar) webhooks() registration { return r.stored.Load().Webhooks }

// register gives the webhooks a new token, unless check finds fault with them. A replica
// that refuses to start thus takes nothing from those that are running.
func (r *registrar) register(ctx context.Context, check func(registration) error) error {
	// Other replicas start at the same time, and also write the caBundle.
	backoff := retry.DefaultRetry
	backoff.Steps = 50
	return retry.RetryOnConflict(backoff, func() error {
		stored, err := r.client.MutatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("reading the MutatingWebhookConfiguration %s: %w: apply this version's deploy/ first", name, err)
		}
		err = check(stored.Webhooks)
		if err != nil {
			return err
		}
		stored, err = r.replaceToken(ctx, stored)
		if err != nil {
			return err
		}
		r.see(stored)
		return nil
	})
}

func (r *registrar) replaceToken(ctx context.Context, stored *registrationv1.MutatingWebhookConfiguration) (*registrationv1.MutatingWebhookConfiguration, error) {
	next := stored.DeepCopy()
	registration(next.Webhooks).setToken(newToken())
	next, err := r.client.MutatingWebhookConfigurations().Update(ctx, next, metav1.UpdateOptions{FieldManager: name})
	if err != nil {
		return nil, fmt.Errorf("writing the paths of the MutatingWebhookConfiguration %s: %w", name, err)
	}
	return next, nil
}

func (r *registrar) see(stored *registrationv1.MutatingWebhookConfiguration) {
	r.stored.Store(stored)
	token := registration(stored.Webhooks).token()
	if token != "" {
		r.tokens.use(token)
	}
}

// run watches until ctx ends. It replaces a token that is old, or that a webhook lacks.
func (r *registrar) run(ctx context.Context) {
	changed := func(object any) {
		stored := object.(*registrationv1.MutatingWebhookConfiguration)
		known := r.stored.Load()
		if stored.UID == known.UID && stored.Generation < known.Generation {
			return // The first list may come from a cache, with the token that register has replaced.
		}
		r.see(stored)
		if len(stored.Webhooks) == 0 || registration(stored.Webhooks).token() != "" && !r.tokens.expired() {
			return
		}
		// A conflict means that the watch is about to bring a newer state.
		_, err := r.replaceToken(ctx, stored)
		if err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
			slog.Error("cannot replace the webhook's token", "error", err)
		}
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.NewListWatchFromClient(r.client.RESTClient(), webhookConfigurations, "", fields.OneTermEqualSelector("metadata.name", name)),
		ObjectType:    new(registrationv1.MutatingWebhookConfiguration),
		Handler:       toolscache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }},
		ResyncPeriod:  5 * time.Second, // A resync reads only the informer's own copy.
	})
	informer.RunWithContext(ctx)
}
