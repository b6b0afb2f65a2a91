package registry

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

// systemTrusted is a registry whose authority is among the system's, on Linux.
var systemTrusted *testregistry.Registry

func TestMain(m *testing.M) {
	var err error
	if systemTrusted, err = testregistry.Start(testregistry.Options{TLS: true, OnDemand: true}); err != nil {
		panic(err)
	}
	defer systemTrusted.Close()
	roots, err := os.CreateTemp("", "roots")
	if err != nil {
		panic(err)
	}
	defer os.Remove(roots.Name())
	defer roots.Close()
	if _, err := roots.WriteString(systemTrusted.CA()); err != nil {
		panic(err)
	}
	os.Setenv("SSL_CERT_FILE", roots.Name())
	m.Run()
}

func TestSystemRootsRemainBesideABundle(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is not read here")
	}
	other := start(t, testregistry.Options{TLS: true})
	c := machine{}.client(t, Host{Name: systemTrusted.Host(), CABundle: other.CA()})
	wantResolved(t, c.Resolve(t.Context(), images(systemTrusted.Host(), 1)))
}

func TestClientCertificate(t *testing.T) {
	reg := start(t, testregistry.Options{TLS: true, ClientCertificate: true, OnDemand: true, Tokens: testregistry.MultiScope})
	for _, base := range []string{".docker", ".config/docker", ".config/containers"} {
		home := t.TempDir()
		m := machine{env: map[string]string{"HOME": home}, routes: map[string]string{"registry.test:5000": reg.Host()}}
		try := func() []Result { return m.client(t).Resolve(t.Context(), images("registry.test:5000", 2)) }
		dir := filepath.Join(home, base, "certs.d", "registry.test:5000")
		cert, key := reg.ClientCertificate()

		write(t, filepath.Join(dir, "ca.crt"), reg.CA())
		write(t, filepath.Join(dir, "../other.test/client.cert"), cert)
		write(t, filepath.Join(dir, "../other.test/client.key"), key)
		wantSameError(t, try(), report.Unreachable, "rejected the TLS handshake:", "certs.d/registry.test:5000")
		write(t, filepath.Join(dir, "client.cert"), cert)
		wantSameError(t, try(), report.Unreachable, "as client.cert and client.key")
		write(t, filepath.Join(dir, "client.key"), key)
		wantResolved(t, try())
	}
}
