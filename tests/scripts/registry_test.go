//go:build unix

package scripts

import (
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"syscall"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/rogpeppe/go-internal/testscript"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testregistry"
	"berth.fn/berth/tests/testsigner"
)

const issuer = "https://issuer.test"

type registry struct {
	*testregistry.Registry
	// hanging has a value once a request hangs.
	hanging chan struct{}
}

// start starts the registries, and returns the variables that scripts know them
// by. Keys and certificates are quoted, to stand anywhere in YAML.
func (w *world) start() map[string]string {
	variables := map[string]string{
		"LOGIN":        base64.StdEncoding.EncodeToString([]byte("deploy:hunter2")),
		"ACME_KEY":     strconv.Quote(testsigner.NewKey("acme").PublicKey()),
		"OTHER_KEY":    strconv.Quote(testsigner.NewKey("other").PublicKey()),
		"ISSUER":       issuer,
		"TRUSTED_ROOT": strconv.Quote(testsigner.NewAuthority("scripts").TrustedRoot()),
	}
	for name, options := range map[string]testregistry.Options{
		"REGISTRY": {OnDemand: true},
		"MIRROR":   {Referrers: true},
		"PRIVATE":  {OnDemand: true, Username: "deploy", Password: "hunter2", Tokens: testregistry.MultiScope},
		"SECURE":   {OnDemand: true, TLS: true},
	} {
		r := &registry{hanging: make(chan struct{}, 1)}
		options.Middleware = func(next http.Handler) http.Handler { return w.faulty(r, next) }
		r.Registry = harness.Registry(w.t, options)
		w.registries[r.Host()], variables[name] = r, r.Host()
		if options.TLS {
			variables["CA_BUNDLE"] = strconv.Quote(r.CA())
		}
	}
	return variables
}

func (w *world) faulty(r *registry, next http.Handler) http.Handler {
	return http.HandlerFunc(func(rw http.ResponseWriter, req *http.Request) {
		w.mu.Lock()
		state := w.network
		w.mu.Unlock()
		switch state {
		case "down":
			panic(http.ErrAbortHandler)
		case "hanging":
			select {
			case r.hanging <- struct{}{}:
			default:
			}
			<-req.Context().Done()
		default:
			next.ServeHTTP(rw, req)
		}
	})
}

// network makes every registry answer, drop its connections, or never answer.
func network(ts *testscript.TestScript, args []string) {
	if args[0] != "up" && args[0] != "down" && args[0] != "hanging" {
		ts.Fatalf("unknown state %q", args[0])
	}
	w := worldOf(ts)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.network = args[0]
}

// await returns once a request hangs at a registry.
func await(ts *testscript.TestScript, args []string) {
	r, _ := registryOf(ts, args[0])
	<-r.hanging
}

// signal signals the commands in the background.
func signal(ts *testscript.TestScript, args []string) {
	number, ok := map[string]syscall.Signal{"HUP": syscall.SIGHUP, "TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL}[args[0]]
	if !ok {
		ts.Fatalf("unknown signal %q", args[0])
	}
	for _, cmd := range ts.BackgroundCmds() {
		ts.Check(cmd.Process.Signal(number))
	}
}

func registryOf(ts *testscript.TestScript, image string) (r *registry, name string) {
	host, name, _ := strings.Cut(image, "/")
	if r = worldOf(ts).registries[host]; r == nil {
		ts.Fatalf("%s is not a test registry", host)
	}
	return r, name
}

// push stores a build of an image, and sets a variable to its digest. With
// platforms it stores an index, and also sets VARIABLE_arm64 and so on.
func push(ts *testscript.TestScript, args []string) {
	r, name := registryOf(ts, args[1])
	build, err := strconv.Atoi(args[2])
	ts.Check(err)
	if len(args) == 3 {
		ts.Setenv(args[0], r.Push(name, build))
		return
	}
	index, manifests := r.PushIndex(name, build, args[3:]...)
	ts.Setenv(args[0], index)
	for platform, digest := range manifests {
		ts.Setenv(args[0]+"_"+strings.Split(platform, "/")[1], digest)
	}
}

// alias gives an image a further tag.
func alias(ts *testscript.TestScript, args []string) {
	registryOf(ts, args[0])
	ts.Check(crane.Tag(args[0], args[1], crane.WithAuth(authn.Anonymous)))
}

func deleteImage(ts *testscript.TestScript, args []string) {
	r, name := registryOf(ts, args[0])
	r.Delete(name)
}

// sign signs REPOSITORY@DIGEST with a named key, or keyless as an email address.
func sign(ts *testscript.TestScript, args []string) {
	registryOf(ts, args[2])
	signer := testsigner.NewKey(args[1])
	if strings.Contains(args[1], "@") {
		var err error
		signer, err = testsigner.NewAuthority("scripts").Certify(testsigner.Identity{Issuer: issuer, Subject: args[1]})
		ts.Check(err)
	}
	ts.Check(signer.Sign(args[2], testsigner.Layout(args[0])))
}

// requests checks a registry's traffic since the last such command. A count of
// NAME? instead sets the variable NAME, for a later comparison.
func requests(ts *testscript.TestScript, args []string) {
	r, _ := registryOf(ts, args[0])
	counts := r.Counts()
	r.ResetCounts()
	got := map[string]int{"head": counts.Head, "get": counts.Get, "all": counts.Requests()}
	for _, arg := range args[1:] {
		kind, want, _ := strings.Cut(arg, "=")
		n, known := got[kind]
		if name, ok := strings.CutSuffix(want, "?"); ok && known {
			ts.Setenv(name, strconv.Itoa(n))
		} else if !known || strconv.Itoa(n) != want {
			ts.Fatalf("got %+v, want %s", counts, arg)
		}
	}
}
