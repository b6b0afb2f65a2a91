// Package harness lets tests run the built berth binary and the real programs
// that host it.
package harness

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"berth.fn/berth/tests/testregistry"
)

// Root returns the top of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Build builds a main package of this module, such as ".", into a file. The flags are those of go build.
func Build(pkg, output string, flags ...string) error {
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", output}, flags, []string{pkg})...)
	cmd.Dir = Root()
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0") // as in a release
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build %s: %w\n%s", pkg, err, out)
	}
	return nil
}

// Main is a TestMain that runs the tests with a fresh berth first on the PATH,
// and out of reach of the user's credentials and cache folder.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "berth-test-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = errors.Join(
			// Each package of tests links berth, which takes half as long without debug information.
			Build(".", dir+string(filepath.Separator), "-ldflags=-s -w"),
			os.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH")),
			os.Setenv("DOCKER_CONFIG", dir),
			os.Unsetenv("DOCKER_AUTH_CONFIG"),
			moveCacheFolder(filepath.Join(dir, "cache")),
		)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// CacheEnv returns the variables that put the user's cache folder in or below a folder.
func CacheEnv(dir string) []string {
	switch runtime.GOOS {
	case "windows":
		return []string{"LocalAppData=" + dir}
	case "darwin":
		return []string{"HOME=" + dir}
	default:
		return []string{"XDG_CACHE_HOME=" + dir}
	}
}

// moveCacheFolder applies CacheEnv to this process. Go finds its own caches and settings
// by the same variables, so it first fixes those where they are, for tests that build programs.
func moveCacheFolder(dir string) error {
	goVariables := []string{"GOCACHE", "GOMODCACHE", "GOENV"}
	values, err := exec.Command("go", append([]string{"env"}, goVariables...)...).Output()
	if err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	settings := CacheEnv(dir)
	for i, value := range strings.SplitN(strings.TrimSuffix(string(values), "\n"), "\n", len(goVariables)) {
		settings = append(settings, goVariables[i]+"="+value)
	}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// Need skips a test on a laptop that lacks one of the programs, and fails it in CI.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") != "" {
			t.Fatalf("%s is not on the PATH", name)
		} else if err != nil {
			t.Skipf("%s is not on the PATH", name)
		}
	}
}

// Registry starts a registry for the length of a test.
func Registry(t testing.TB, options testregistry.Options) *testregistry.Registry {
	t.Helper()
	registry, err := testregistry.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(registry.Close)
	return registry
}

// Command is a program to run. Env adds to the environment.
type Command struct {
	Dir, Stdin string
	Env        []string
}

// Output is what a program printed, and its exit status.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// Try runs a program, whatever its exit status.
func (c Command) Try(t testing.TB, name string, args ...string) Output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, strings.NewReader(c.Stdin), &stdout, &stderr
	cmd.Env = append(cmd.Environ(), c.Env...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("%s: %v", name, err)
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

// Run runs a program that has to succeed.
func (c Command) Run(t testing.TB, name string, args ...string) Output {
	t.Helper()
	out := c.Try(t, name, args...)
	if out.Status != 0 {
		t.Fatalf("%s %s: exit status %d\n%s%s", name, strings.Join(args, " "), out.Status, out.Stdout, out.Stderr)
	}
	return out
}
