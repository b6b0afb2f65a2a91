package registry

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

const (
	username = "alice"
	password = "hunter2"
)

func start(t *testing.T, opts testregistry.Options) *testregistry.Registry {
	t.Helper()
	reg, err := testregistry.Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(reg.Close)
	return reg
}

// serve starts a plain server and returns its address.
func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// interceptor is middleware in one function.
type interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// on applies f to the requests whose path contains part.
func on(part string, f interceptor) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, part) {
				f(w, r, next)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

// machine describes the system that a test's client sees.
type machine struct {
	env    map[string]string
	routes map[string]string // to the address of a test's server; only 127.0.0.1 needs none
}

func (m machine) options(hosts ...Host) Options {
	return Options{
		Hosts:  hosts,
		Getenv: func(name string) string { return m.env[name] },
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if to, ok := m.routes[address]; ok {
				address = to
			} else if !strings.HasPrefix(address, "127.0.0.1:") {
				return nil, dialError(syscall.ECONNREFUSED)
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
}

func (m machine) client(t *testing.T, hosts ...Host) *Client {
	t.Helper()
	return open(t, m.options(hosts...))
}

func open(t *testing.T, opts Options, changes ...func(*Options)) *Client {
	t.Helper()
	for _, change := range changes {
		change(&opts)
	}
	c := New(opts)
	t.Cleanup(c.Close)
	return c
}

func withEnv(env map[string]string) func(*Options) {
	return func(o *Options) { o.Getenv = machine{env: env}.options().Getenv }
}

func withConcurrency(n int) func(*Options) {
	return func(o *Options) { o.Hosts[0].Concurrency = n }
}

func dialError(err error) error { return &net.OpError{Op: "dial", Net: "tcp", Err: err} }

// handlerOf returns a registry as a handler, for use with simulate.
func handlerOf(t *testing.T, opts testregistry.Options) (handler http.Handler) {
	t.Helper()
	opts.OnDemand = true
	opts.Middleware = func(next http.Handler) http.Handler {
		handler = next
		return next
	}
	start(t, opts)
	return handler
}

// simulate returns a client for a synctest bubble, where time is virtual. It
// reaches each host's handler by plain HTTP over pipes, and nothing else.
func simulate(t *testing.T, handlers map[string]http.Handler, changes ...func(*Options)) *Client {
	t.Helper()
	var hosts []Host
	listeners := map[string]*pipeListener{}
	for name, handler := range handlers {
		l := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
		server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0), ReadHeaderTimeout: time.Hour}
		go func() { _ = server.Serve(l) }()
		t.Cleanup(func() {
			_ = server.Close()
			time.Sleep(time.Second) // Handlers that are asleep must end before the bubble does.
		})
		listeners[name+":80"] = l
		hosts = append(hosts, Host{Name: name, Insecure: true})
	}
	opts := machine{}.options(hosts...)
	opts.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
		if l, ok := listeners[address]; ok {
			near, far := net.Pipe()
			select {
			case l.conns <- far:
				return near, nil
			case <-l.closed:
			}
		}
		return nil, dialError(syscall.ECONNREFUSED)
	}
	return open(t, opts, changes...)
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// images returns requests for one tag in each of n repositories.
func images(host string, n int) []Request {
	reqs := make([]Request, n)
	for i := range reqs {
		reqs[i] = Request{Repository: fmt.Sprintf("%s/team/app-%d", host, i), Reference: "v1"}
	}
	return reqs
}

func resolve(t *testing.T, c *Client, repository, reference string, secrets ...string) Result {
	t.Helper()
	req := Request{Repository: repository, Reference: reference}
	for _, secret := range secrets {
		req.Secrets = append(req.Secrets, []byte(secret))
	}
	return c.Resolve(t.Context(), []Request{req})[0]
}

// login returns a Docker config with one entry.
func login(key, password string) string {
	return fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, key, base64.StdEncoding.EncodeToString([]byte(username+":"+password)))
}

func wantDigest(t *testing.T, got Result, want string) {
	t.Helper()
	if got.Err != nil || got.Digest != want {
		t.Errorf("got %q, %v; want %s", got.Digest, got.Err, want)
	}
}

func wantResolved(t *testing.T, results []Result) {
	t.Helper()
	for i, result := range results {
		if result.Err != nil || result.Digest == "" {
			t.Fatalf("image %d: got %q, %v", i, result.Digest, result.Err)
		}
	}
}

// wantError checks an error's reason, that its message has each phrase, and
// that it is one line without the password.
func wantError(t *testing.T, err *Error, reason report.Reason, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want %s", reason)
	}
	if err.Reason != reason {
		t.Errorf("got %s (%v), want %s", err.Reason, err, reason)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q lacks %q", err, phrase)
		}
	}
	if strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), password) {
		t.Errorf("%q has a newline or the password", err)
	}
}

// wantSameError checks that every result is one and the same error.
func wantSameError(t *testing.T, results []Result, reason report.Reason, phrases ...string) {
	t.Helper()
	wantError(t, results[0].Err, reason, phrases...)
	for i, result := range results {
		if result.Err == nil || result.Err.Reason != reason || result.Err.Error() != results[0].Err.Error() {
			t.Fatalf("image %d: got %v, want %v", i, result.Err, results[0].Err)
		}
	}
}
