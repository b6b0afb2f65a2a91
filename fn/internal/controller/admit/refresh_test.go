package admit_test

import (
	"slices"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

func build(image string, n int) admit.Build {
	return admit.Build(pinned("docker.io/library/"+image, n))
}

// withRefresh returns the request that gives a stored object's refresh annotation a value.
func withRefresh(stored *resource.Resource, value string) *resource.Resource {
	metadata := stored.Node.Get("metadata")
	annotations := metadata.Get("annotations")
	if annotations == nil {
		annotations = yamledit.Map()
	}
	annotations = annotations.With(admit.RefreshAnnotation, yamledit.String(value))
	return resource.New(stored.Node.With("metadata", metadata.With("annotations", annotations)))
}

func TestARefreshMovesOnlyToTheBuildsThatItNames(t *testing.T) {
	created := admitted(t, admitter(t, pinAll, registry{build: 1}), object(t, "Deployment", "", containers("a:1", "b:1", "c:1")), nil)
	request := withRefresh(created, admit.NewRefreshValue([]admit.Build{build("a:1", 3), build("b:1", 2)}))
	wantAll(t, admitted(t, admitter(t, pinAll, registry{build: 3}), request, created), "image", pinned("a:1", 3), pinned("b:1", 1), pinned("c:1", 1))
}

func TestOnlyARollbackHoldsABuild(t *testing.T) {
	for image, rule := range map[string]string{"app:1": "images: [{match: '*'}]", pinned("app:1", 1): "images: [{match: '*', adopt: true}]"} {
		at := func(n int) admit.Admitter { return admitter(t, rule, registry{build: n}) }
		created := admitted(t, at(1), object(t, "Deployment", "", containers(image)), nil)
		moved := admitted(t, at(2), withRefresh(created, "now"), created)

		// The API server calls again if a later webhook has changed something.
		again, _ := at(2).Admit(t.Context(), admit.Request{Object: moved, Old: created, FieldManager: "kubectl-annotate"})
		if !yamledit.Equal(again, moved.Node) {
			t.Errorf("a second call made %s of %s", again.JSON(), moved.Node.JSON())
		}

		back := admitted(t, at(2), created, moved)
		got := admit.RolledBack(back)
		if !slices.Equal(got, []admit.Build{build("app:1", 2)}) {
			t.Errorf("%s is rolled back from %v", image, got)
		}
		moves, _ := at(2).DueMoves(t.Context(), back)
		if moves != nil {
			t.Errorf("%s is due for %v", image, moves)
		}
		mended := admitted(t, at(3), withRefresh(back, "later"), back)
		wantAll(t, mended, "image", pinned("app:1", 3))
		got = admit.RolledBack(mended)
		if got != nil {
			t.Errorf("%s still lists %v", image, got)
		}
	}
}

func TestAnotherTagInThePolicyIsNothingForTheSchedule(t *testing.T) {
	created := admitted(t, admitter(t, pinAll, registry{build: 1}), object(t, "Deployment", "", containers("app:1")), nil)
	a := admitter(t, strings.Replace(pinAll, "{match: '*'}", "{match: '*', newTag: '2'}", 1), registry{build: 2})
	moves, _ := a.DueMoves(t.Context(), created)
	if moves != nil || a.IsUnpinned(t.Context(), created) {
		t.Errorf("the schedule finds %v, or a bare image", moves)
	}
}
