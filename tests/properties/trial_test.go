package properties

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/cli"
	"berth.fn/berth/tests/testregistry"
)

// registry stands in for all hosts, each under a folder of its name.
var registry *testregistry.Registry

func TestMain(m *testing.M) {
	var err error
	if registry, err = testregistry.Start(testregistry.Options{OnDemand: true}); err != nil {
		panic(err)
	}
	defer registry.Close()
	for _, repository := range []string{"docker.io/library/nginx", "ghcr.io/org/app"} {
		for _, tag := range []string{"latest", "1.0", "2.0"} {
			registry.PushIndex(repository+":"+tag, 1, "linux/amd64", "linux/arm64")
		}
	}
	for name, value := range map[string]string{
		"HTTPS_PROXY":        "http://" + registry.Host(), // A stray look-up stays on this machine.
		"NO_PROXY":           "127.0.0.1",
		"DOCKER_CONFIG":      os.DevNull,
		"DOCKER_AUTH_CONFIG": "",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// trial is one case of a property.
type trial struct {
	*dice
	t   *testing.T
	dir string
	// story holds the generated inputs, to show with a failure.
	story strings.Builder
}

// failure ends a trial, by way of a panic.
type failure string

// attempt returns the story of a case that fails, and otherwise "".
func attempt(t *testing.T, dir string, d *dice, property func(*trial)) (story string) {
	c := &trial{dice: d, t: t, dir: dir}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			story = c.story.String() + "## " + string(r)
		default:
			panic(r)
		}
	}()
	property(c)
	return ""
}

func (c *trial) note(title, text string) string {
	fmt.Fprintf(&c.story, "## %s\n%s\n", title, text)
	return text
}

func (c *trial) failf(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

func (c *trial) same(what, want, got string) {
	if want != got {
		c.failf("%s (-want +got):\n%s", what, cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")))
	}
}

// try runs berth on a stream, under a policy if there is one.
func (c *trial) try(policy, stream string, args ...string) (stdout, stderr string, status int) {
	if policy != "" {
		path := filepath.Join(c.dir, "berth.yaml")
		if err := os.WriteFile(path, []byte(policy), 0o644); err != nil {
			c.t.Fatal(err)
		}
		args = append(args, "-c", path)
	}
	var out, errs strings.Builder
	status = cli.Run(c.t.Context(), args, strings.NewReader(stream), &out, &errs)
	return out.String(), errs.String(), status
}

// run is try for a command that has to succeed.
func (c *trial) run(policy, stream string, args ...string) string {
	stdout, stderr, status := c.try(policy, stream, args...)
	if status != 0 {
		c.failf("berth %s: exit status %d\n%s\non:\n%s", strings.Join(args, " "), status, stderr, stream)
	}
	return stdout
}

func (c *trial) render(policy, stream string) string { return c.run(policy, stream, "render") }

func (c *trial) revert(stream string) string { return c.run("", stream, "revert") }
