//go:build unix

// Package scripts runs the scenarios in testdata against the built binary.
//
// Each is a testscript, with the commands below besides the standard ones. A
// script has registries of its own, whose addresses replace $REGISTRY and its kin
// in the script's files. Any request for another host fails the script.
//
// To run one: go test ./tests/scripts -run Scripts/story_staging
package scripts

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"berth.fn/berth/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

var commands = map[string]struct {
	usage   string
	minArgs int
	run     func(ts *testscript.TestScript, args []string)
}{
	"need":     {"PROGRAM...", 1, need},
	"status":   {"STATUS PROGRAM [ARG...]", 2, status},
	"terminal": {"STATUS ARG...", 2, terminal},
	"function": {"STATUS CONFIG|- FILE...", 3, function},
	"signal":   {"HUP|TERM|KILL", 1, signal},

	"push":     {"VARIABLE IMAGE BUILD [PLATFORM...]", 3, push},
	"alias":    {"IMAGE TAG", 2, alias},
	"delete":   {"IMAGE", 1, deleteImage},
	"sign":     {"tag|bundle KEY|EMAIL IMAGE", 3, sign},
	"requests": {"HOST [head|get|all=COUNT...]", 1, requests},
	"network":  {"up|down|hanging", 1, network},
	"await":    {"HOST", 1, await},

	"policy":    {"FILE[:NAME] FIELD...", 1, policy},
	"workload":  {"FILE NAME IMAGE [LABEL=VALUE...]", 3, workload},
	"edit":      {"FILE OLD NEW", 3, edit},
	"standin":   {"FILE", 1, standIn},
	"resave":    {"FORM FILE...", 2, resave},
	"automate":  {"FILE NAMESPACE:POLICY IMAGE", 3, automate},
	"pods":      {"FILE", 1, pods},
	"statuses":  {"FILE", 1, statuses},
	"snapshot":  {"FOLDER", 1, snapshot},
	"unchanged": {"FOLDER [EXCEPTION...]", 1, unchanged},

	"fresh":   {"[FIELD...]", 0, fresh},
	"put":     {"FILE LINE...", 2, put},
	"object":  {"FILE APIVERSION KIND [NAMESPACE/]NAME [LINE...]", 4, addObject},
	"provoke": {"CAUSE ARG...", 2, provoke},
	"paste":   {"cover|excuse|entry", 1, paste},
	"mended":  {"[ARG...]", 0, mended},
	"excused": {"", 0, excused},

	"runner":       {"FILE", 1, runner},
	"codescanning": {"FILE", 1, codeScanning},
	"results":      {"FILE", 1, jsonResults},
}

func TestScripts(t *testing.T) {
	params := testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup:               setup,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){},
	}
	for name, c := range commands {
		params.Cmds[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated || len(args) < c.minArgs {
				ts.Fatalf("usage: %s %s", name, c.usage)
			}
			c.run(ts, args)
		}
	}
	testscript.RunT(scriptT{t}, params)
}

// scriptT lets a script's commands get at its testing.T.
type scriptT struct{ *testing.T }

func (t scriptT) Verbose() bool { return testing.Verbose() }

func (t scriptT) Run(name string, f func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { f(scriptT{t}) })
}

// world is what a script's commands share.
type world struct {
	t          *testing.T
	registries map[string]*registry // by host
	snapshots  map[string]map[string]fileState
	provoked   provocation

	mu      sync.Mutex
	network string
}

type worldKey struct{}

func worldOf(ts *testscript.TestScript) *world { return ts.Value(worldKey{}).(*world) }

func setup(env *testscript.Env) error {
	w := &world{t: env.T().(scriptT).T, registries: map[string]*registry{}, snapshots: map[string]map[string]fileState{}}
	env.Values[worldKey{}] = w

	// Go sends everything but loopback through a proxy.
	tripwire := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.t.Errorf("the script tried to reach %s", r.Host)
		rw.WriteHeader(http.StatusForbidden)
	}))
	env.Defer(tripwire.Close)
	env.Setenv("HTTPS_PROXY", tripwire.URL)
	env.Setenv("HTTP_PROXY", tripwire.URL)
	env.Setenv("HOME", w.t.TempDir())
	env.Setenv("ROOT", harness.Root())

	variables := w.start()
	for name, value := range variables {
		env.Setenv(name, value)
	}
	return substitute(env.WorkDir, variables)
}

// need skips the script on a laptop that lacks a program, and fails it in CI.
func need(ts *testscript.TestScript, programs []string) { harness.Need(worldOf(ts).t, programs...) }

// status is exec with an exact exit status, and with a limit on the length of berth's messages.
func status(ts *testscript.TestScript, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
	checkLengths(ts)
}

// function runs berth on a ResourceList of the files, which it leaves in
// in.list, and also saves the output as out.list.
func function(ts *testscript.TestScript, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs("in.list"), resourceList(ts, args[1], args[2:]), 0o644))
	status(ts, []string{args[0], "sh", "-c", `berth <in.list >out.list; status=$?; cat out.list; exit $status`})
}
