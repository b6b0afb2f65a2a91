package command_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/command"
)

const overlays = 12

// newFleet returns many units that share one lock, and that the commands work on side by side.
// Flux deploys each overlay. It has an image of its own besides the shared one, and includes the
// one before it if its number is odd.
func newFleet(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t, tree{
		"berth.yaml":              policy,
		"base/kustomization.yaml": "resources: [web.yaml]\n",
		"base/web.yaml":           deployment,
		"loose/web.yaml":          deployment,
	})
	for i := range overlays {
		name := fmt.Sprint("env", i)
		f.registry.Push(name+":1", 1)
		included := "../base"
		if i%2 == 1 {
			included = fmt.Sprint("../env", i-1)
		}
		f.write(tree{
			"cluster/" + name + ".yaml":  strings.NewReplacer("name: app", "name: "+name, "./app", "./"+name).Replace(fluxKustomization),
			name + "/kustomization.yaml": "resources: [" + included + ", own.yaml]\n",
			name + "/own.yaml":           strings.NewReplacer("web", name, "$IMAGE", f.registry.Host()+"/"+name+":1").Replace(deployment),
		})
	}
	return f
}

// run does a command on the whole repository, and saves its changes. The command has to succeed.
func (f *fixture) run(name string) {
	f.t.Helper()
	r := verbs[name](f.t.Context(), wholeRepository)
	if !r.OK() {
		f.t.Fatalf("%s has failed:\n%s", name, printed(r.Results))
	}
	f.save(r)
}

func (f *fixture) countFilesWith(text string) int {
	count := 0
	for _, content := range f.read() {
		if strings.Contains(content, text) {
			count++
		}
	}
	return count
}

func TestUnitsThatShareALockMoveTogether(t *testing.T) {
	f := newFleet(t)
	authored := f.read()

	f.registry.ResetCounts()
	f.run("compile")
	if counts := f.registry.Counts(); counts.Head+counts.Get != overlays+1 {
		t.Errorf("%d images took the requests %+v", overlays+1, counts)
	}
	f.run("check --complete")
	pinned := f.countFilesWith(f.new)

	newer := f.registry.Push("web:1", 3)
	f.run("update")
	f.run("check --complete")
	if stale, moved := f.countFilesWith(f.new), f.countFilesWith(newer); stale != 0 || moved != pinned {
		t.Errorf("of %d files, %d have the newer digest, and %d still have the other", pinned, moved, stale)
	}

	f.run("revert -w")
	reverted := f.read()
	delete(reverted, "berth.lock.yaml")
	if diff := cmp.Diff(authored, reverted); diff != "" {
		t.Errorf("revert has left a difference:\n%s", diff)
	}
}

func TestAUnitThatFailsDoesNotStopTheOthers(t *testing.T) {
	f := newFleet(t)
	f.registry.Delete("env3:1")

	r := command.Compile(t.Context(), wholeRepository)
	f.save(r)
	if r.OK() {
		t.Fatal("the missing image is no error")
	}
	files := f.read()
	for i := range overlays {
		_, isCompiled := files[fmt.Sprintf("env%d/berth.gen.yaml", i)]
		// env3 includes env2, whose generated file it would deploy.
		if want := i != 2 && i != 3; isCompiled != want {
			t.Errorf("whether env%d is compiled is %v:\n%s", i, isCompiled, printed(r.Results))
		}
	}
}
