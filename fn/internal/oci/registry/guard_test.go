package registry

import (
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"berth.fn/berth/tests/testregistry"
)

func TestIsLocal(t *testing.T) {
	for want, addresses := range map[bool]string{
		true:  "127.0.0.1 127.8.9.10 ::1 ::1%lo ::ffff:127.0.0.1 0.0.0.0 :: ::%lo ::ffff:0.0.0.0 169.254.0.1 169.254.169.254 ::ffff:169.254.169.254 fe80::1 fe80::1%eth0",
		false: "10.0.0.5 172.16.0.1 192.168.1.1 192.0.2.1 ::ffff:192.0.2.1 169.253.255.255 2001:db8::1 fd00::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isLocal(netip.MustParseAddr(address)) != want {
				t.Errorf("isLocal(%s) is not %v", address, want)
			}
		}
	}
}

// resolveGuarded looks an image up on the real network, with only these variables set.
func resolveGuarded(t *testing.T, host string, env map[string]string, options Options) Result {
	t.Helper()
	options.Guarded = true
	return open(t, options, withEnv(env)).Resolve(t.Context(), []Request{{Repository: host + "/app", Reference: "1"}})[0]
}

func TestGuardDialsOnlyTrustedLoopbackHosts(t *testing.T) {
	reg := start(t, testregistry.Options{OnDemand: true})
	_, port, _ := strings.Cut(reg.Host(), ":")
	redirects := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+reg.Host()+r.URL.Path, http.StatusTemporaryRedirect)
	})
	challenges := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+reg.Host()+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	for _, host := range []string{reg.Host(), "localhost:" + port, "a.localhost:" + port, "[::ffff:127.0.0.1]:" + port, redirects, challenges} {
		// A host without a port does not stand for all its ports.
		result := resolveGuarded(t, host, nil, Options{Trusted: []string{"127.0.0.1", redirects, challenges}})
		if !errors.Is(result.Err, errLocal) {
			t.Errorf("%s gives %+v", host, result)
		}
	}
	n := reg.Counts().Connections
	if n != 0 {
		t.Errorf("the registry got %d connections", n)
	}
	for _, host := range []string{reg.Host(), redirects} {
		result := resolveGuarded(t, host, nil, Options{Trusted: []string{reg.Host(), redirects}})
		if result.Err != nil {
			t.Errorf("%s gives %v, although it is trusted", host, result.Err)
		}
	}
}

func TestGuardAllowsAProxyOnLoopback(t *testing.T) {
	var requests atomic.Int32
	handler := handlerOf(t, testregistry.Options{})
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.Method == http.MethodConnect {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	})
	env := map[string]string{"HTTP_PROXY": "http://" + proxy, "HTTPS_PROXY": "http://" + proxy}
	result := resolveGuarded(t, proxy, env, Options{})
	if !errors.Is(result.Err, errLocal) || requests.Load() != 0 {
		t.Errorf("the proxy as a registry gives %+v", result)
	}
	result = resolveGuarded(t, "registry.test", env, Options{Hosts: []Host{{Name: "registry.test", Insecure: true}}})
	if result.Err != nil {
		t.Errorf("a registry behind the proxy gives %v", result.Err)
	}
}
