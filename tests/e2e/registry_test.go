//go:build e2e

package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testregistry"
)

// registry is a running docker-registry, the reference implementation.
type registry struct {
	host, storage string
	stop          func()
}

func startRegistry(t *testing.T) *registry {
	t.Helper()
	harness.Need(t, "docker-registry", "crane")
	return serve(t, t.TempDir(), files{}, "")
}

// secured starts a second registry with the same content, behind TLS and a
// password. It also returns the certificate to trust.
func (r *registry) secured(t *testing.T, username, password string) (*registry, string) {
	t.Helper()
	harness.Need(t, "htpasswd")
	// httptest has a self-signed certificate for 127.0.0.1.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	secrets := files{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		"htpasswd": harness.Command{Stdin: password}.Run(t, "htpasswd", "-niB", username).Stdout,
	}
	return serve(t, r.storage, secrets, `  tls: {certificate: cert.pem, key: key.pem}
auth:
  htpasswd: {realm: e2e, path: htpasswd}
`), secrets["cert.pem"]
}

// serve runs docker-registry among some files. Its config ends in the http
// section, followed by tail.
func serve(t *testing.T, storage string, content files, tail string) *registry {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	host := listener.Addr().String()
	listener.Close()
	content["config.yaml"] = fmt.Sprintf(`version: 0.1
log: {level: error, accesslog: {disabled: true}}
storage:
  filesystem: {rootdirectory: %q}
  delete: {enabled: true}
http:
  addr: %s
%s`, storage, host, tail)

	var log strings.Builder
	cmd := exec.Command("docker-registry", "serve", "config.yaml")
	cmd.Dir, cmd.Stderr = newWorkspace(t, nil, content).Dir, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	r := &registry{host: host, storage: storage, stop: func() {
		_ = cmd.Process.Kill()
		<-exited
	}}
	t.Cleanup(r.stop)
	for {
		if conn, err := net.Dial("tcp", host); err == nil {
			conn.Close()
			return r
		}
		select {
		case <-exited:
			t.Fatalf("docker-registry ended:\n%s", &log)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// pushed is an image in a registry, and its digest according to crane.
type pushed struct{ name, digest string }

func (p pushed) pin() string { return p.name + "@" + p.digest }

// byDigest returns the reference without its tag.
func (p pushed) byDigest() string { return p.name[:strings.LastIndex(p.name, ":")] + "@" + p.digest }

// push has crane upload an image, which is an index if platforms are given.
func (r *registry) push(t *testing.T, repoTag string, platforms ...string) pushed {
	t.Helper()
	source := harness.Registry(t, testregistry.Options{OnDemand: true})
	if len(platforms) > 0 {
		source.PushIndex(repoTag, 1, platforms...)
	}
	name := r.host + "/" + repoTag
	harness.Command{}.Run(t, "crane", "copy", source.Host()+"/"+repoTag, name)
	return pushed{name, craneDigest(t, name)}
}

func craneDigest(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(harness.Command{}.Run(t, "crane", append([]string{"digest"}, args...)...).Stdout)
}

func TestCheckRemote(t *testing.T) {
	registry := startRegistry(t)
	kept, deleted := registry.push(t, "shop/web:1"), registry.push(t, "shop/old:1")
	w := newWorkspace(t, nil, files{"berth.yaml": policy(""), "app.yaml": deployment(kept.name, deleted.name)})
	w.Run(t, "berth", "render", "-w", ".")
	w.Run(t, "berth", "check", "--remote", ".")

	w.Run(t, "crane", "delete", deleted.byDigest())
	w.Run(t, "berth", "check", ".")
	out := w.fail(t, "berth", "check", "--remote", ".")
	wantText(t, out, "NotFound", "containers[name=c1]", deleted.digest)
	wantNoText(t, out, "Unreachable", "containers[name=c0]")

	registry.stop()
	out = w.fail(t, "berth", "check", "--remote", ".")
	wantText(t, out, "Unreachable")
	wantNoText(t, out, "NotFound")
}

func TestPlatform(t *testing.T) {
	index := startRegistry(t).push(t, "shop/web:1", "linux/amd64", "linux/arm64")
	arm := pushed{index.name, craneDigest(t, "--platform=linux/arm64", index.name)}
	if arm == index {
		t.Fatalf("%s is not an index", index.name)
	}
	w := newWorkspace(t, nil, files{
		"berth.yaml": strings.Replace(policy(""), `match: "*"`, `{match: "*", platform: linux/arm64}`, 1),
		"app.yaml":   deployment(index.name),
	})
	wantApplied(t, w.Run(t, "berth", "render", ".").Stdout, arm.pin())
}
