package controller

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// drainTime is how long the server goes on serving after it is told to stop. Kubernetes sends
// SIGTERM while the pod is still among the Service's endpoints, so requests keep arriving for a while.
const drainTime = 5 * time.Second

// The paths of the webhooks. In a request, a token follows them.
const (
	mutatePath = "/mutate"
	verifyPath = "/verify"
)

// server serves the webhooks, the probes and the metrics on one port.
type server struct {
	options  webhook.Options
	reviewer *reviewer
	tokens   *tokens
	// trusted is closed once the webhooks' caBundle holds the authority of the controller's own
	// certificate. It is nil with --cert-dir, where the user fills in the caBundle.
	trusted  <-chan struct{}
	draining atomic.Bool
}

// run serves until ctx has ended and the last request is answered.
func (s *server) run(ctx context.Context) error {
	mux, err := s.routes()
	if err != nil {
		return err
	}
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() {
		s.draining.Store(true)
		slog.Info("draining", "seconds", drainTime.Seconds())
		time.AfterFunc(drainTime, stop)
	})
	s.options.WebhookMux = mux
	return webhook.NewServer(s.options).Start(serving)
}

// routes returns the handler of all paths.
func (s *server) routes() (*http.ServeMux, error) {
	hooks := map[string]*admission.Webhook{
		mutatePath: s.reviewer.webhook(s.reviewer.mutate),
		verifyPath: s.reviewer.webhook(s.reviewer.verify),
	}
	mux := http.NewServeMux()
	for path, hook := range hooks {
		handler, err := admission.StandaloneWebhook(hook, admission.StandaloneOptions{MetricsPath: path})
		if err != nil {
			return nil, err
		}
		mux.Handle(path+"/{token}", s.closeIfDraining(s.tokens.require(handler)))
	}
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", s.readyz)
	return mux, nil
}

// closeIfDraining closes each connection after its response while the server drains. The API server
// would otherwise go on using that connection after the pod has left the Service.
func (s *server) closeIfDraining(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

// readyz answers the readiness probe.
func (s *server) readyz(w http.ResponseWriter, _ *http.Request) {
	if s.draining.Load() {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	}
	if s.isWaitingForCABundle() {
		http.Error(w, "the webhook's caBundle is not filled in yet", http.StatusServiceUnavailable)
	}
}

// isWaitingForCABundle reports whether the API server would still reject the controller's own certificate.
func (s *server) isWaitingForCABundle() bool {
	if s.trusted == nil {
		return false
	}
	select {
	case <-s.trusted:
		return false
	default:
		return true
	}
}
