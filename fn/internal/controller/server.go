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

// drainTime is how long the server goes on after it is told to stop. Kubernetes
// sends SIGTERM while the pod is still among the Service's endpoints.
const drainTime = 5 * time.Second

const (
	mutatePath = "/mutate"
	verifyPath = "/verify"
)

// server has the webhook, the probes and the metrics on one port.
type server struct {
	options webhook.Options
	// hooks holds the handler of each path, which a token has to follow.
	hooks  map[string]*admission.Webhook
	tokens *tokens
	// trusted is closed once the API server accepts the certificate. It is nil
	// with --cert-dir.
	trusted  <-chan struct{}
	draining atomic.Bool
}

// run serves until ctx has ended and the last request is answered.
func (s *server) run(ctx context.Context) error {
	mux := http.NewServeMux()
	for path, hook := range s.hooks {
		handler, err := admission.StandaloneWebhook(hook, admission.StandaloneOptions{MetricsPath: path})
		if err != nil {
			return err
		}
		mux.Handle(path+"/{token}", s.closeIfDraining(s.tokens.require(handler)))
	}
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", s.readyz)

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

// closeIfDraining keeps the API server from using a connection after the pod has left the Service.
func (s *server) closeIfDraining(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

func (s *server) readyz(w http.ResponseWriter, _ *http.Request) {
	if s.draining.Load() {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	}
	if s.trusted == nil {
		return
	}
	select {
	case <-s.trusted:
	default:
		http.Error(w, "the webhook's caBundle is not filled in yet", http.StatusServiceUnavailable)
	}
}
