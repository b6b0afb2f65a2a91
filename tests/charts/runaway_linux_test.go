package charts

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"berth.fn/berth/tests/testchart"
)

// fakeHelm puts a program on the PATH that runs a shell script for `helm template`, and is helm otherwise.
func (f *fixture) fakeHelm(script string) {
	f.Helper()
	helm, _ := exec.LookPath("helm")
	dir := f.TempDir()
	// A shell writes the file. If this process did, a test that forks meanwhile would keep it busy.
	install := f.Command
	install.Stdin = fmt.Sprintf("#!/bin/sh\n[ \"$1\" = template ] || exec %q \"$@\"\n%s\n", helm, script)
	install.Run(f.T, "sh", "-c", `cat > "$0" && chmod +x "$0"`, filepath.Join(dir, "helm"))
	f.Env = append(f.Env, "PATH="+dir+":"+os.Getenv("PATH"))
}

// writeHelmCharts writes a kustomization, in the folder inflated, that has kustomize render a chart.
func (f *fixture) writeHelmCharts(chart testchart.Chart) {
	name, _ := chart.Identity()
	f.write("inflated/kustomization.yaml", "helmCharts: [{name: "+name+", releaseName: x}]\n")
	for path, content := range chart.With("values.yaml", "{}") {
		f.write("inflated/charts/"+name+"/"+path, content)
	}
}

func TestRunawayChartIsRefused(t *testing.T) {
	huge := testchart.New("huge", "1.0.0", "templates/maps.yaml", `{{- range $i := until 280 }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ $i }}}, data: {a: {{ repeat 1000000 "x" }}}}
{{- end }}`)
	f := newFixture(t, huge)
	f.write("app/source.yaml", source, "app/release.yaml", release("huge", "1.0.0"))
	f.has(f.fail("berth render -c berth.yaml app"), "HelmRelease/apps/huge: its chart makes helm use more than 512 MiB of memory, which is the limit: correct the loop")
	f.writeHelmCharts(huge)
	f.has(f.fail("berth render -c berth.yaml --enable-helm inflated"), "a chart is past the limit of 32 MiB of output, or of 512 MiB of helm's memory")
}

// A helm that never stops printing shows that berth does not wait for the end.
func TestEndlessOutputIsRefused(t *testing.T) {
	for script, want := range map[string]string{
		"exec yes":     "its chart renders to more than 32 MiB, which is the limit",
		"exec yes >&2": "its chart makes helm print more than 1 MiB of messages, which is the limit",
	} {
		t.Run(script, func(t *testing.T) {
			f := newFixture(t, testchart.Shop())
			f.write("app/source.yaml", source, "app/release.yaml", release("shop", "1.0.0"))
			f.writeHelmCharts(testchart.Shop())
			f.fakeHelm(script)
			f.has(f.fail("berth render -c berth.yaml app"), want)
			f.has(f.fail("berth render -c berth.yaml --enable-helm inflated"), "a chart is past the limit")
		})
	}
}

func TestHelmDiesWithBerth(t *testing.T) {
	for _, args := range []string{"render -c berth.yaml app", "render -c berth.yaml --enable-helm inflated"} {
		t.Run(args, func(t *testing.T) {
			f := newFixture(t, testchart.Shop())
			f.write("app/source.yaml", source, "app/release.yaml", release("shop", "1.0.0"))
			f.writeHelmCharts(testchart.Shop())
			// helm holds a pipe open for as long as it lives. If it is not killed, it says so in the end.
			pipe := filepath.Join(f.home, "pipe")
			err := syscall.Mkfifo(pipe, 0o600)
			if err != nil {
				t.Fatal(err)
			}
			f.fakeHelm(fmt.Sprintf("exec 3>%q\nfor i in $(seq 200); do sleep 0.1 3>&-; done\necho survived >&3", pipe))
			f.Env = append(f.Env, "TMPDIR="+f.home)

			berth := exec.CommandContext(t.Context(), "berth", strings.Fields(args)...)
			berth.Dir, berth.Env = f.Dir, append(os.Environ(), f.Env...)
			err = berth.Start()
			if err != nil {
				t.Fatal(err)
			}
			go func() {
				_ = berth.Wait()
				// If berth ends without starting helm, this keeps the test from waiting for ever.
				writer, err := os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
				if err == nil {
					_ = writer.Close()
				}
			}()
			life, err := os.Open(pipe) // This returns once helm runs.
			if err != nil {
				t.Fatal(err)
			}
			defer life.Close()
			err = berth.Process.Kill()
			if err != nil {
				t.Fatalf("berth did not start helm: %v", err)
			}
			last, err := io.ReadAll(life)
			if err != nil || len(last) > 0 {
				t.Errorf("helm says %q: %v", last, err)
			}
		})
	}
}
