// Package controller is berth inside a cluster: a mutating admission webhook, and
// a schedule that has the webhook move pins.
//
// A pin is the digest that berth adds to an image's tag. It moves when berth replaces it with the
// digest of a newer build of that tag.
//
// Package admit decides what a request gets. This package connects admit to the API server and the
// registries. To follow a request, start at server.go and webhook.go. To follow the schedule, start
// at schedule.go.
package controller

import (
	"context"
	"fmt"
	"math"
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

	"berth.fn/berth/fn/internal/problem"
)

// These names have to agree with deploy/.
const (
	// controllerName is the name of the Service, the MutatingWebhookConfiguration, the Lease
	// and the field manager.
	controllerName   = "berth-controller"
	installNamespace = "berth-system"
)

// Options are the flags of berth-controller, which docs/reference/controller.md explains.
type Options struct {
	// Config is the file with the policy.
	Config string
	// Kubeconfig is the file to connect by. If it is "", the pod's service account is used.
	Kubeconfig string
	// Listen is the address of the webhooks, the probes and the metrics, as [host]:port.
	Listen string
	// CertDir holds tls.crt and tls.key. If it is "", the controller makes its own certificate.
	CertDir string
	// UpdateEvery is the schedule's period. 0 turns the schedule off.
	UpdateEvery time.Duration
	// LeaderElect runs the schedule on one replica only.
	LeaderElect bool
	// Pods also edits the new Pods of workloads that operators own.
	Pods bool
}

// Run serves until ctx ends, and then until the last request is answered.
func Run(ctx context.Context, options Options) error {
	listen, err := listenOptions(options)
	if err != nil {
		return err
	}
	policy := &policyFile{path: options.Config}
	if _, err := policy.load(); err != nil {
		return err
	}
	conn, err := connect(options)
	if err != nil {
		return err
	}

	registrar := &registrar{client: conn.registrations}
	check := func(webhooks webhookList) problems {
		return webhooks.check(features{verify: policy.current.Load().verifies(), pods: options.Pods})
	}
	if err := registrar.register(ctx, check); err != nil {
		return err
	}

	server := &server{
		options:  listen,
		reviewer: &reviewer{policy: policy, api: conn.api, pods: options.Pods},
		tokens:   &registrar.tokens,
	}
	if options.CertDir == "" {
		certificate, err := addCertificateRotator(ctx, conn.manager, conn.namespace)
		if err != nil {
			return err
		}
		defer os.RemoveAll(certificate.dir)
		server.options.TLSOpts = append(server.options.TLSOpts, certificate.configureTLS)
		server.trusted = certificate.trusted
	}
	if options.UpdateEvery > 0 {
		schedule := &schedule{period: options.UpdateEvery, policy: policy, api: conn.api, webhooks: registrar.webhooks}
		if err := conn.manager.Add(schedule); err != nil {
			return err
		}
	}

	// The registrar outlives ctx. A replica goes on serving for a while after ctx has ended, and has
	// to learn the new token that its successor writes into the webhooks' paths.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	go registrar.run(watching)

	// The server runs outside the manager, because a manager that loses the leader's
	// Lease stops at once, and would drop the requests under way.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return conn.manager.Start(ctx) })
	group.Go(func() error { return server.run(ctx) })
	policy.watch(ctx, func() problems { return check(registrar.webhooks()) }) // This blocks until ctx ends.
	return group.Wait()
}

func listenOptions(options Options) (webhook.Options, error) {
	host, portText, err := net.SplitHostPort(options.Listen)
	port, _ := strconv.Atoi(portText) // On an error the port is out of range, which is refused below.
	if err != nil || port < 1 || port > math.MaxUint16 {
		return webhook.Options{}, problem.Errorf("--listen %q is not an address", options.Listen).Fix("write [host]:port, such as :9443")
	}
	return webhook.Options{Host: host, Port: port, CertDir: options.CertDir}, nil
}

// connection holds the clients of the API server.
type connection struct {
	// namespace is the controller's own.
	namespace string
	// manager elects the leader, and runs the schedule and the certificate's rotator.
	manager       manager.Manager
	api           apiServer
	registrations registrationclient.AdmissionregistrationV1Interface
}

func connect(options Options) (*connection, error) {
	config, namespace, err := findCluster(options.Kubeconfig)
	if err != nil {
		return nil, err
	}
	// client-go reports "default" for a kubeconfig whose context names no namespace.
	contextNamesNoNamespace := options.Kubeconfig != "" && namespace == metav1.NamespaceDefault
	if contextNamesNoNamespace && options.CertDir == "" {
		namespace = installNamespace // The certificate's Secret is where deploy/ put it.
	}
	mgr, err := manager.New(config, manager.Options{
		// Only the certificate's Secret is watched, and all else is read when it is needed.
		Cache:                         ctrlcache.Options{DefaultNamespaces: map[string]ctrlcache.Config{namespace: {}}},
		Metrics:                       metricsserver.Options{BindAddress: "0"}, // "0" turns this server off. server.go serves the metrics.
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              controllerName,
		LeaderElectionNamespace:       namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	registrations, err := registrationclient.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	return &connection{namespace: namespace, manager: mgr, api: apiServer{client: core.RESTClient()}, registrations: registrations}, nil
}

// findCluster returns the way to the API server, and the controller's own namespace.
func findCluster(kubeconfig string) (*rest.Config, string, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", problem.Errorf("there is no cluster to connect to").Fix("run in a pod, or give --kubeconfig a file with a current context")
	}
	if err != nil {
		return nil, "", fmt.Errorf("--kubeconfig: %w", err)
	}
	// A negative QPS turns client-go's rate limit off. The API server throttles its clients itself,
	// and a second limit would only delay admissions.
	config.QPS = -1
	config.UserAgent = controllerName
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}
