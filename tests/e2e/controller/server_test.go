//go:build e2e

package controller

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testcluster"
	"berth.fn/berth/tests/testregistry"
)

const certificatePath = "/api/v1/namespaces/" + testcluster.Namespace + "/secrets/berth-controller-tls"

// servedCertificate returns the one that a new connection gets, if the caBundle vouches for it.
func servedCertificate(c *testcluster.Controller) []byte {
	config := testcluster.Client(cluster.CABundle(), "berth-controller.berth-system.svc").Transport.(*http.Transport).TLSClientConfig
	connection, err := tls.Dial("tcp", strings.TrimPrefix(c.URL, "https://"), config)
	if err != nil {
		return nil
	}
	defer connection.Close()
	return connection.ConnectionState().PeerCertificates[0].Raw
}

// TestCertificatesAreReplaced is not parallel, since a new CA interrupts the webhook.
func TestCertificatesAreReplaced(t *testing.T) {
	needCluster(t)
	for _, c := range []struct {
		patch string
		newCA bool
	}{{`{"data":{"tls.crt":null}}`, false}, {`{"data":null}`, true}} {
		ca, served := cluster.CABundle(), servedCertificate(webhook)
		must(t, cluster.Call(http.MethodPatch, certificatePath, []byte(c.patch), nil))
		must(t, webhook.Await("a new certificate", func() bool {
			now := servedCertificate(webhook)
			return now != nil && !bytes.Equal(now, served)
		}))
		want(t, "whether the CA is new", !bytes.Equal(cluster.CABundle(), ca), c.newCA)
	}
	webhook.Client = testcluster.Client(cluster.CABundle(), "berth-controller.berth-system.svc")
	must(t, awaitWebhook())
}

// certDir returns a folder with a certificate that the caBundle vouches for.
func certDir(t *testing.T) string {
	t.Helper()
	var secret corev1.Secret
	must(t, cluster.Get(certificatePath, &secret))
	certs := t.TempDir()
	for _, name := range []string{"tls.crt", "tls.key"} {
		write(t, certs, name, string(secret.Data[name]))
	}
	return certs
}

// accountElsewhere returns the kubeconfig of an account that has the controller's
// ClusterRole, but is not in its namespace and lacks its Role.
func (s *space) accountElsewhere() string {
	s.t.Helper()
	must(s.t, cluster.Post(s.path("ServiceAccount"), "metadata: {name: elsewhere}"))
	s.kubectl("", "create", "clusterrolebinding", s.namespace, "--clusterrole=berth-controller", "--serviceaccount="+s.namespace+":elsewhere")
	kubeconfig, err := cluster.KubeconfigOf(s.namespace, "elsewhere")
	must(s.t, err)
	return kubeconfig
}

func TestCertDir(t *testing.T) {
	s := newSpace(t, testregistry.Options{OnDemand: true})
	// That account cannot write a Secret, which shows that the controller manages no certificate.
	kubeconfig := s.accountElsewhere()
	replica, _ := startReplica(t, policy, "--cert-dir", certDir(t), "--update-every", "0", "--kubeconfig", kubeconfig)
	wantText(t, s.patchFrom(replica, app(s.image("shop/a:1"))), "@sha256:")
}

func TestAnAdministratorsKubeconfigFindsTheCertificate(t *testing.T) {
	s := newSpace(t, testregistry.Options{OnDemand: true})
	replica, _ := startReplica(t, policy, "--update-every", "0", "--kubeconfig", cluster.Kubeconfig)
	wantText(t, s.patchFrom(replica, app(s.image("shop/a:1"))), "@sha256:")
}

func TestPolicyIsReloaded(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	revision := func(key string) string {
		return policyHeader + "spec: {tolerations: [{key: " + key + ", operator: Exists}]}\n"
	}
	replica, config := startReplica(t, revision("first"), "--update-every", "0")
	replace := func(text, metric string) {
		t.Helper()
		must(t, os.Rename(write(t, t.TempDir(), "next.yaml", text), config))
		awaitMetric(t, replica, metric)
	}
	wantText(t, s.patchFrom(replica, app("a")), "first")

	replace(policyHeader+"spec: {tolerations: [{kye: second}]}\n", "berth_policy_valid 0")
	wantText(t, s.patchFrom(replica, app("a")), "first")
	await(t, "the error in the log", func() bool { return strings.Contains(replica.Log(), "spec.tolerations[0].kye") })

	replace(revision("third"), "berth_policy_valid 1")
	wantText(t, s.patchFrom(replica, app("a")), "third")
}

func TestBadRequestsHarmNoOther(t *testing.T) {
	s := newSpace(t, testregistry.Options{OnDemand: true})
	good := s.review(app(s.image("shop/a:1")))
	around := func(operation, object string) string {
		return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","operation":"` + operation + `","object":` + object + `}}`
	}
	pod := func(spec string) string {
		return `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"spec":` + spec + `}`
	}
	var group sync.WaitGroup
	for name, body := range map[string]string{
		"no body":             "",
		"not JSON":            "\x00{",
		"cut short":           string(good[:len(good)/2]),
		"no request":          `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"}`,
		"no object":           around("CREATE", "null"),
		"a list as object":    around("CREATE", "[]"),
		"no old object":       around("UPDATE", pod("{}")),
		"fields of bad types": around("CREATE", pod(`{"containers":[{"name":"a","image":7},"b"]}`)),
		"deep nesting":        around("CREATE", pod(strings.Repeat("[", 5000)+strings.Repeat("]", 5000))),
		"too many containers": around("CREATE", pod(`{"containers":[`+strings.Repeat(`{"image":"a"},`, 3000)+`{}]}`)),
		"a damaged record":    string(s.review(manifest{images: []string{"a"}, metadata: recordOf("{")})),
		"too large":           around("CREATE", pod(`"`+strings.Repeat("x", 7<<20)+`"`)),
	} {
		group.Go(func() {
			response, err := ask(webhook, []byte(body))
			if err != nil || response.Allowed || response.Result.Message == "" || response.Result.Code >= http.StatusInternalServerError {
				t.Errorf("%s: %v, %.300v", name, err, response)
			}
		})
		group.Go(func() {
			if response, err := ask(webhook, good); err != nil || !response.Allowed || response.Patch == nil {
				t.Errorf("a good request beside %s: %v, %v", name, err, response)
			}
		})
	}
	group.Wait()
	metrics, err := webhook.Get("/metrics")
	must(t, err)
	wantText(t, metrics, `berth_admissions_total{action="invalid",result="denied"}`, `berth_admissions_total{action="apply",result="patched"}`,
		"controller_runtime_webhook_latency_seconds_bucket", "controller_runtime_webhook_panics_total 0")
}

func TestShutdownDropsNoRequest(t *testing.T) {
	arrived, release := make(chan struct{}, 1), make(chan struct{})
	s := newSpace(t, testregistry.Options{OnDemand: true, Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "/slow/") && len(arrived) == 0 {
				arrived <- struct{}{}
				<-release
			}
			next.ServeHTTP(w, r)
		})
	}})
	replica, _ := startReplica(t, policy, "--update-every", "0")
	allowed := func(image string) error {
		response, err := ask(replica, s.review(app(s.image(image))))
		if err == nil && !bytes.Contains(response.Patch, []byte("@sha256:")) {
			return fmt.Errorf("%s is not pinned: %v", image, response)
		}
		return err
	}
	slow := make(chan error)
	go func() { slow <- allowed("shop/slow/a:1") }()
	await(t, "the slow look-up", func() bool { return len(arrived) > 0 })

	var status atomic.Pointer[os.ProcessState]
	go func() { status.Store(replica.Terminate()) }()
	// The Service sends requests until it has learnt that the pod is not ready.
	await(t, "the readiness probe to fail", func() bool {
		_, err := replica.Get("/readyz")
		must(t, allowed("shop/a:1"))
		return err != nil
	})
	await(t, "the port to close", func() bool {
		connection, err := net.Dial("tcp", strings.TrimPrefix(replica.URL, "https://"))
		return err != nil || connection.Close() != nil
	})
	close(release)
	must(t, <-slow)
	await(t, "the exit", func() bool { return status.Load() != nil })
	want(t, "the exit status", status.Load().ExitCode(), 0)
}

func TestBadStartsSayWhy(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	good := write(t, t.TempDir(), "policy.yaml", policy)
	inCluster := []string{"--config", good, "--listen", "127.0.0.1:1", "--kubeconfig", s.accountElsewhere()}
	for message, args := range map[string][]string{
		"--config is required":       nil,
		"missing.yaml: no such file": {"--config", "missing.yaml"},
		"holds no WorkloadPolicy":    {"--config", write(t, t.TempDir(), "empty.yaml", "")},
		"is not an address":          {"--config", good, "--listen", "9443"},
		"is negative":                {"--config", good, "--update-every=-1h"},
		"no cluster to connect to":   {"--config", good},
		"apply deploy/ first":        inCluster,
		"tls.crt: no such file":      append([]string{"--cert-dir", t.TempDir()}, inCluster...),
	} {
		out := harness.Command{Env: []string{"KUBERNETES_SERVICE_HOST="}}.Try(s.t, program, args...)
		wantText(t, out.Stderr, message)
		want(t, "the exit status", out.Status, 1)
	}
}
