//go:build e2e

package corpus

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"berth.fn/berth/tests/harness"
)

// controlPlane is etcd and kube-apiserver on 127.0.0.1, for the length of a test.
type controlPlane struct {
	t                   *testing.T
	dir, url, ca, token string
	client              *http.Client
}

func startControlPlane(t *testing.T) *controlPlane {
	harness.Need(t, "etcd", "kube-apiserver")
	dir, ports := t.TempDir(), freePorts(t, 3)
	etcd, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	p := &controlPlane{t: t, dir: dir, url: "https://127.0.0.1:" + ports[2], ca: filepath.Join(dir, "apiserver.crt"), token: rand.Text()}

	p.start("etcd", "--data-dir", filepath.Join(dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	key := write(t, dir, "account.key", signingKey(t))
	p.start("kube-apiserver", "--etcd-servers", etcd, "--cert-dir", dir, "--secure-port", ports[2],
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none",
		"--token-auth-file", write(t, dir, "tokens.csv", p.token+",test,test,system:masters\n"),
		"--service-account-issuer", p.url, "--service-account-key-file", key, "--service-account-signing-key-file", key,
		"--service-cluster-ip-range", "10.0.0.0/24", "--allow-privileged",
		"--disable-admission-plugins", "ServiceAccount,TaintNodesByCondition")

	p.await("the API server", func() bool {
		// The server writes its own certificate as it starts.
		ca, _ := os.ReadFile(p.ca)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(ca)
		p.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
		return p.get("/readyz", nil) && p.get("/api/v1/namespaces/default", nil)
	})
	return p
}

func (p *controlPlane) startScheduler() {
	harness.Need(p.t, "kube-scheduler")
	config := write(p.t, p.dir, "kubeconfig", fmt.Sprintf(`apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`, p.url, p.ca, p.token))
	p.start("kube-scheduler", "--kubeconfig", config, "--leader-elect=false", "--secure-port", "0")
}

// start runs a server until the test ends, and shows the end of its log on failure.
func (p *controlPlane) start(name string, args ...string) {
	var log bytes.Buffer
	cmd := exec.CommandContext(p.t.Context(), name, args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	must(p.t, cmd.Start())
	p.t.Cleanup(func() {
		_ = cmd.Wait() // The end of the context has killed it.
		if p.t.Failed() {
			p.t.Logf("%s:\n%s", name, log.Bytes()[max(0, log.Len()-2000):])
		}
	})
}

// await polls. Its limit is there only to end a test that would hang.
func (p *controlPlane) await(what string, done func() bool) {
	p.t.Helper()
	for limit := time.Now().Add(5 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(limit) {
			p.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// call makes a request, and decodes the answer into result unless that is nil.
func (p *controlPlane) call(method, path string, body []byte, result any) error {
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+p.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := p.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s: %s", response.Status, answer)
	case err != nil || result == nil:
		return err
	}
	return json.Unmarshal(answer, result)
}

func (p *controlPlane) get(path string, result any) bool {
	return p.call(http.MethodGet, path, nil, result) == nil
}

func (p *controlPlane) post(path string, resource object) error {
	body, err := json.Marshal(resource)
	must(p.t, err)
	return p.call(http.MethodPost, path, body, nil)
}

// collection returns the path at which a kind is created in the default
// namespace, or "" if the server does not serve it.
func (p *controlPlane) collection(apiVersion, kind string) string {
	path := "/apis/" + apiVersion
	if apiVersion == "v1" {
		path = "/api/v1"
	}
	var list struct {
		Resources []struct {
			Name, Kind string
			Namespaced bool
		}
	}
	p.get(path, &list)
	for _, r := range list.Resources {
		if r.Kind != kind || filepath.Base(r.Name) != r.Name {
			continue
		}
		if r.Namespaced {
			path += "/namespaces/default"
		}
		return path + "/" + r.Name
	}
	return ""
}

func freePorts(t *testing.T, n int) []string {
	var ports []string
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func signingKey(t *testing.T) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}
