// Package testcluster runs a Kubernetes control plane on 127.0.0.1, for tests
// and benchmarks. It has no kubelet, so pods are created but never run.
package testcluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Programs are those that Start needs on the PATH.
var Programs = []string{"etcd", "kube-apiserver"}

// Cluster is etcd and an API server with RBAC. It is safe for concurrent use.
type Cluster struct {
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string

	dir, url, token string
	client          *http.Client
	// managerToken is the login of the controller manager.
	managerToken string
	// webhookPort is where the API server calls berth-controller.
	webhookPort string

	mu        sync.Mutex
	processes []*Process
}

// Start starts a cluster whose files are in dir. The caller must close it.
func Start(dir string) (*Cluster, error) {
	c := &Cluster{dir: dir, token: rand.Text(), managerToken: rand.Text()}
	if err := c.start(); err != nil {
		c.Close()
		return nil, fmt.Errorf("starting the test cluster: %w\n%s", err, c.Logs())
	}
	return c, nil
}

func (c *Cluster) start() error {
	ports, err := FreePorts(4)
	if err != nil {
		return err
	}
	etcd, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	c.url = "https://127.0.0.1:" + ports[2]
	c.webhookPort = ports[3]
	users := c.token + ",test,test,system:masters\n" + c.managerToken + ",system:kube-controller-manager,manager\n"
	key, tokens := filepath.Join(c.dir, "account.key"), filepath.Join(c.dir, "tokens.csv")
	if err := errors.Join(writeSigningKey(key), os.WriteFile(tokens, []byte(users), 0o600)); err != nil {
		return err
	}
	if c.Kubeconfig, err = c.writeKubeconfig(c.token, "default"); err != nil {
		return err
	}

	if _, err := c.Run("etcd", "--data-dir", filepath.Join(c.dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer); err != nil {
		return err
	}
	server, err := c.Run("kube-apiserver", "--etcd-servers", etcd, "--cert-dir", c.dir, "--secure-port", ports[2],
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--token-auth-file", tokens, "--authorization-mode", "RBAC",
		"--service-account-issuer", c.url, "--service-account-key-file", key, "--service-account-signing-key-file", key,
		"--service-cluster-ip-range", "10.0.0.0/24", "--allow-privileged",
		"--feature-gates", "MutatingAdmissionPolicy=true,ImageVolume=true", "--runtime-config", "admissionregistration.k8s.io/v1beta1=true",
		"--disable-admission-plugins", "ServiceAccount,TaintNodesByCondition")
	if err != nil {
		return err
	}
	return server.Await("the API server", func() bool {
		// The server writes its own certificate as it starts.
		ca, _ := os.ReadFile(c.caFile())
		c.client = Client(ca, "")
		return c.Get("/readyz", nil) == nil && c.Get("/api/v1/namespaces/default", nil) == nil
	})
}

func (c *Cluster) caFile() string { return filepath.Join(c.dir, "apiserver.crt") }

// Client returns an HTTP client that trusts the given PEM certificates. It
// expects them to be for serverName, or else for the host that it dials.
func Client(ca []byte, serverName string) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: serverName}, MaxIdleConnsPerHost: 64}}
}

// StartScheduler starts kube-scheduler, which binds pods to Node objects.
func (c *Cluster) StartScheduler() error {
	_, err := c.Run("kube-scheduler", "--kubeconfig", c.Kubeconfig, "--leader-elect=false", "--secure-port", "0")
	return err
}

// StartControllerManager starts the controllers that make pods from workloads. Each has
// the service account that it has in a real cluster.
func (c *Cluster) StartControllerManager() error {
	kubeconfig, err := c.writeKubeconfig(c.managerToken, "default")
	if err != nil {
		return err
	}
	_, err = c.Run("kube-controller-manager", "--kubeconfig", kubeconfig, "--use-service-account-credentials", "--leader-elect=false", "--secure-port", "0",
		"--kube-api-qps", "200", "--controllers", "deployment,replicaset,replicationcontroller,daemonset,statefulset,job,cronjob")
	return err
}

// KubeconfigOf returns the path of a kubeconfig with a service account's rights.
func (c *Cluster) KubeconfigOf(namespace, account string) (string, error) {
	var request struct{ Status struct{ Token string } }
	if err := c.Call(http.MethodPost, "/api/v1/namespaces/"+namespace+"/serviceaccounts/"+account+"/token", []byte("{}"), &request); err != nil {
		return "", err
	}
	return c.writeKubeconfig(request.Status.Token, namespace)
}

func (c *Cluster) writeKubeconfig(token, namespace string) (string, error) {
	path := filepath.Join(c.dir, "kubeconfig-"+rand.Text())
	return path, os.WriteFile(path, fmt.Appendf(nil, `apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: %q}}]
current-context: test
`, c.url, c.caFile(), token, namespace), 0o600)
}

// Close kills every process that was started through the cluster.
func (c *Cluster) Close() {
	for _, p := range slices.Backward(c.started()) {
		p.Kill()
	}
}

func writeSigningKey(path string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return err
	}
	return os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), 0o600)
}
