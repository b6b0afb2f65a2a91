package registry

import (
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

func TestProxy(t *testing.T) {
	reg := start(t, testregistry.Options{TLS: true})
	want := reg.Push("app:v1", 1)
	proxy := "http://" + serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != "registry.test:443" {
			t.Errorf("the proxy got %s %s", r.Method, r.Host)
			return
		}
		upstream, err := new(net.Dialer).DialContext(r.Context(), "tcp", reg.Host())
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = upstream.Close() }()
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = conn.Close() }()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(conn, upstream) }()
		_, _ = io.Copy(upstream, conn)
	})
	trust := Host{Name: "registry.test", CABundle: reg.CA()}
	for _, variable := range []string{"HTTPS_PROXY", "https_proxy"} {
		c := machine{env: map[string]string{variable: proxy}}.client(t, trust)
		wantDigest(t, resolve(t, c, "registry.test/app", "v1"), want)
	}

	unused := "http://" + serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the proxy was used") })
	plain := start(t, testregistry.Options{OnDemand: true})
	c := machine{
		env:    map[string]string{"HTTPS_PROXY": unused, "HTTP_PROXY": unused, "NO_PROXY": ".test"},
		routes: map[string]string{"registry.test:443": reg.Host(), "localhost:5000": plain.Host()},
	}.client(t, trust)
	wantDigest(t, resolve(t, c, "registry.test/app", "v1"), want)
	wantDigest(t, resolve(t, c, "kind.localhost:5000/app", "v1"), want)
}

func TestProxyRefuses(t *testing.T) {
	for name, tc := range map[string]struct {
		problem     interceptor
		insecure    bool
		least, most time.Duration
		reason      report.Reason
		want        string
	}{
		"password":              {answer(http.StatusProxyAuthRequired, ""), false, 0, 3 * time.Second, report.Unreachable, "(status 407): check the host's name, that the proxy allows and reaches it, and the login"},
		"password, plain HTTP":  {answer(http.StatusProxyAuthRequired, ""), true, 0, 3 * time.Second, report.Unreachable, "(status 407): check the host's name, that the proxy allows and reaches it, and the login"},
		"forbidden host":        {answer(http.StatusForbidden, ""), false, 0, 3 * time.Second, report.Unreachable, "(status 403): check the host's name, that the proxy allows"},
		"forbidden, plain HTTP": {answer(http.StatusForbidden, ""), true, 0, 3 * time.Second, report.Unreachable, "a proxy or firewall refuses requests to registry.test (status 403)"},
		"outage":                {answer(http.StatusBadGateway, ""), false, 5 * time.Second, 8 * time.Second, report.Unreachable, "(status 502): check the host's name"},
		"rate limit":            {answer(http.StatusTooManyRequests, "40"), false, 40 * time.Second, 41 * time.Second, report.RateLimited, "the proxy for registry.test"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				proxy := "http://" + username + ":" + password + "@proxy.test"
				c := simulate(t, map[string]http.Handler{"proxy.test": on("", tc.problem)(nil)},
					withEnv(map[string]string{"HTTPS_PROXY": proxy, "HTTP_PROXY": proxy}),
					func(o *Options) { o.Hosts = []Host{{Name: "registry.test", Insecure: tc.insecure}} })
				wantSameError(t, c.Resolve(withTimeout(t, time.Minute), images("registry.test", 3)), tc.reason, tc.want)
				wantElapsed(t, began, tc.least, tc.most)
			})
		})
	}
}

func TestProxyWithBadTLS(t *testing.T) {
	for address, want := range map[string]string{
		serve(t, http.NotFound):                          "the proxy for registry.test does not speak HTTPS: start its address in HTTPS_PROXY with http://",
		start(t, testregistry.Options{TLS: true}).Host(): "the certificate of the proxy for registry.test is not trusted",
	} {
		c := machine{env: map[string]string{"HTTPS_PROXY": "https://" + address}}.client(t)
		wantError(t, resolve(t, c, "registry.test/app", "v1").Err, report.Unreachable, want)
	}
}
