// Package controller is berth inside a cluster: a mutating admission webhook, and
// a schedule that has the webhook move pins.
//
// Package admit decides what a request gets. This one connects that to the API
// server and the registries.
package controller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	registrationclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// These names have to agree with deploy/.
const (
	// name is that of the Service, the webhook's configuration, the Lease and the field manager.
	name             = "berth-controller"
	installNamespace = "berth-system"
)

// Options are the flags of berth-controller, which docs/controller.md explains.
type Options struct {
	Config, Kubeconfig, Listen, CertDir string
	UpdateEvery                         time.Duration
	LeaderElect, Pods                   bool
}

// Run serves until ctx ends, and then until the last request is answered.
func Run(ctx context.Context, options Options) error {
	listen, err := listenOptions(options.Listen)
	if err != nil {
		return err
	}
	listen.CertDir = options.CertDir
	policy := &policyFile{path: options.Config}
	if _, err := policy.load(); err != nil {
		return err
	}
	config, namespace, err := findCluster(options.Kubeconfig)
	if err != nil {
		return err
	}
	if options.Kubeconfig != "" && options.CertDir == "" && namespace == metav1.NamespaceDefault {
		// The context names no namespace, and the certificate's Secret is where deploy/ put it.
		namespace = installNamespace
	}
	mgr, err := manager.New(config, manager.Options{
		// Only the certificate's Secret is watched, and all else is read when it is needed.
		Cache:                         ctrlcache.Options{DefaultNamespaces: map[string]ctrlcache.Config{namespace: {}}},
		Metrics:                       metricsserver.Options{BindAddress: "0"}, // They are served on the webhook's port.
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              name,
		LeaderElectionNamespace:       namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	core, err := corev1client.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	api := apiServer{core.RESTClient()}

	client, err := registrationclient.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	registrar := &registrar{client: client}
	check := func(webhooks registration) error {
		return webhooks.check(policy.current.Load().verifies(), options.Pods)
	}
	err = registrar.register(ctx, check)
	if err != nil {
		return err
	}

	reviewer := &reviewer{policy: policy, api: api, pods: options.Pods}
	server := &server{options: listen, tokens: &registrar.tokens, hooks: map[string]*admission.Webhook{
		mutatePath: reviewer.webhook(reviewer.admit),
		verifyPath: reviewer.webhook(reviewer.verify),
	}}
	if options.CertDir == "" {
		certificate, err := addOwnCertificate(ctx, mgr, namespace)
		if err != nil {
			return err
		}
		defer os.RemoveAll(certificate.dir)
		server.options.TLSOpts, server.trusted = append(server.options.TLSOpts, certificate.serve), certificate.trusted
	}
	if options.UpdateEvery > 0 {
		if err := mgr.Add(&schedule{every: options.UpdateEvery, policy: policy, api: api, webhooks: registrar.webhooks}); err != nil {
			return err
		}
	}

	// The server runs outside the manager, because a manager that loses the leader's
	// Lease stops at once, and would drop the requests under way.
	group, ctx := errgroup.WithContext(ctx)
	// A replica that is draining still has to hear of the token that its successor starts with.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	go registrar.run(watching)
	group.Go(func() error { return mgr.Start(ctx) })
	group.Go(func() error { return server.run(ctx) })
	policy.watch(ctx, func() error { return check(registrar.webhooks()) })
	return group.Wait()
}

func listenOptions(address string) (webhook.Options, error) {
	host, text, err := net.SplitHostPort(address)
	port, _ := strconv.Atoi(text)
	if err != nil || port < 1 || port > 65535 {
		return webhook.Options{}, fmt.Errorf("--listen %q is not an address: write [host]:port, such as :9443", address)
	}
	return webhook.Options{Host: host, Port: port}, nil
}

// findCluster returns the way to the API server, and the controller's own namespace.
func findCluster(kubeconfig string) (*rest.Config, string, error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}, &clientcmd.ConfigOverrides{})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("there is no cluster to connect to: run in a pod, or give --kubeconfig a file with a current context")
	}
	if err != nil {
		return nil, "", fmt.Errorf("--kubeconfig: %w", err)
	}
	// The API server throttles its clients itself. A second limit would only delay admissions.
	config.QPS, config.UserAgent = -1, name
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}
