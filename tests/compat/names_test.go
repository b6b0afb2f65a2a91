package compat

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/kptdev/krm-functions-sdk/go/fn"

	"berth.fn/berth/fn"
	"berth.fn/berth/fn/cli"
	"berth.fn/berth/tests/harness"
)

// The Go API. This file stops compiling if a name goes or its type changes.
var (
	_ func(context.Context, io.Reader, io.Writer) (sdk.Results, error)     = fn.Run
	_ func(context.Context) sdk.ResourceListProcessorFunc                  = fn.Processor
	_ func(context.Context, []string, io.Reader, io.Writer, io.Writer) int = cli.Run
)

const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}"

// accepts fails unless berth can read a config.
func accepts(t *testing.T, config string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "berth.yaml"), []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	const named = "{apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: named}}"
	harness.Command{Dir: dir, Stdin: pod + "\n---\n" + named}.Run(t, "berth", "render", "--offline")
}

func TestReleasedReasons(t *testing.T) {
	policy := "apiVersion: berth.fn/v1\nkind: WorkloadPolicy\nmetadata: {name: p}\nspec:\n  ignore:\n"
	for reason := range strings.FieldsSeq(`
		InvalidConfig InvalidImage InvalidResource InvalidLock InvalidRecord InvalidResponse
		NotFound Unauthorized RateLimited Unreachable NotLocked NoMatch OutOfDate Unverified
		Unsupported Uncovered ImplicitImage MutableTag InstallOnlyHook Immutable
		Shadowed Conflict DefaultReplaced WriteFailed Skipped Undone Updated Summary`) {
		policy += "  - reason: " + reason + "\n"
	}
	accepts(t, policy)
}

func TestReleasedShortForm(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: "
	accepts(t, head+"{pin: 'b,c', pullPolicy: Never, tolerations: 'a=b:NoSchedule,c', mode: check, offline: 'true'}")
	accepts(t, head+"{policy: named}")
}

func TestReleasedCommandsAndFlags(t *testing.T) {
	const common = "-c=f --config=f --lock=f --offline --results=f --enable-helm --enable-alpha-plugins --enable-exec " +
		"--load-restrictor=LoadRestrictionsNone --load-restrictor=LoadRestrictionsRootOnly "
	for command, flags := range map[string]string{
		"":           "-v --version",
		"init":       common,
		"render":     common + "-w --write",
		"lock":       common + "--prune",
		"update":     common + "--image=a --from=f",
		"check":      common + "--remote",
		"list":       common + "-o=table --output=json --output=images --output=mirror",
		"revert":     common + "-w --write",
		"version":    "",
		"completion": "",
	} {
		// Flags are parsed, and an unknown one refused, before --help takes effect.
		help := harness.Command{}.Run(t, "berth", strings.Fields(command+" "+flags+" --help")...).Stdout
		if !strings.Contains(help, "Usage:\n  berth "+command) {
			t.Errorf("berth %s --help prints:\n%s", command, help)
		}
	}
}
