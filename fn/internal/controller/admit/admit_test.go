package admit_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// registry is at one build of every tag. Build 0 has no signatures.
type registry struct {
	build int
	down  bool
}

func pinned(image string, build int) string {
	return fmt.Sprintf("%s@sha256:%x", image, sha256.Sum256(fmt.Append(nil, build)))
}

func (r registry) Resolve(_ context.Context, lookups []engine.Lookup) []engine.Answer {
	answer := engine.Answer{Digest: pinned("", r.build)[1:]}
	if r.down {
		answer = engine.Answer{Reason: report.Unreachable, Err: errors.New("no answer")}
	}
	return slices.Repeat([]engine.Answer{answer}, len(lookups))
}

func (registry) Signer(int) engine.Signer { return engine.Signer{Name: "the key"} }

func (r registry) Verify(_ context.Context, check engine.SignatureCheck) []error {
	switch {
	case r.down:
		return []error{engine.Outage{Err: errors.New("no answer")}}
	case "@"+check.Reference == pinned("", 0):
		return []error{fmt.Errorf("%s has no signature", path.Base(check.Repository))}
	}
	return []error{nil}
}

func parse(t *testing.T, text string) *resource.Resource {
	t.Helper()
	stream, err := yamledit.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return resource.New(stream.Docs()[0])
}

const pinAll = "images: [{match: '*:*-SNAPSHOT', update: everyRun}, {match: '*'}], "

func admitter(t *testing.T, spec string, r registry) admit.Admitter {
	t.Helper()
	return named(t, "cluster", spec, r)
}

func named(t *testing.T, name, spec string, r registry) admit.Admitter {
	t.Helper()
	policy, results := config.Load(parse(t, "{apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: "+name+"}, spec: {"+spec+"}}"), nil)
	if results != nil {
		t.Fatal(results.Lines())
	}
	return admit.Admitter{Engine: engine.New(policy, r, r), Registries: r}
}

// object returns a workload with some fields of its metadata and of its pods' spec.
func object(t *testing.T, kind, metadata, pod string) *resource.Resource {
	t.Helper()
	version, spec := "apps/v1", "{template: {spec: {"+pod+"}}}"
	switch kind {
	case "Pod":
		version, spec = "v1", "{"+pod+"}"
	case "Job":
		version = "batch/v1"
	case "Rollout":
		version = "example.com/v1"
	}
	return parse(t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a, %s}, spec: %s}", version, kind, metadata, spec))
}

func containers(images ...string) string {
	var list []string
	for i, image := range images {
		list = append(list, fmt.Sprintf("{name: c%d, image: %q}", i, image))
	}
	return "containers: [" + strings.Join(list, ", ") + "], "
}

// admitted returns the object that gets stored.
func admitted(t *testing.T, a admit.Admitter, object, old *resource.Resource) *resource.Resource {
	t.Helper()
	node, results := a.Admit(t.Context(), admit.Request{Object: object, Old: old})
	if results.Failed() {
		t.Fatal(results.Lines())
	}
	return resource.New(node)
}

// wantAll checks the values of a field, wherever it stands in the spec.
func wantAll(t *testing.T, r *resource.Resource, field string, want ...string) {
	t.Helper()
	pattern, err := fieldpath.Parse("spec.**." + field)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, at := range pattern.Find(fieldpath.Root(r.Node), nil) {
		got = append(got, at.Node.Text())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s is %q, want %q", field, got, want)
	}
}

// withRecordOf returns the metadata of an object to which the API server has
// merged the stored record.
func withRecordOf(stored *resource.Resource) string {
	return withRecord(stored.Annotations.Get(record.Annotation))
}

func withRecord(text string) string {
	return fmt.Sprintf("annotations: {%s: %q}, ", record.Annotation, text)
}

func TestAction(t *testing.T) {
	const owned = "ownerReferences: [{kind: A, name: a}, {kind: B, name: b, controller: true}], "
	refresh := func(value string) string { return "annotations: {berth.fn/refresh: '" + value + "'}" }
	for _, c := range []struct {
		name, kind, oldMetadata, metadata, oldImage string
		want                                        admit.Action
	}{
		{"create", "Deployment", "", "", "", admit.Apply},
		{"create with a refresh", "Job", "", refresh("1"), "", admit.Apply},
		{"owned", "ReplicaSet", "", owned, "", admit.Skip},
		{"owned and refreshed", "Job", owned, owned + refresh("1"), "b", admit.Skip},
		{"owned, but not by a controller", "Deployment", "", "ownerReferences: [{kind: A, name: a, controller: false}]", "", admit.Apply},
		{"a Job with a refresh", "Job", "", refresh("1"), "a", admit.Restore},
		{"a Pod with a new image", "Pod", "", "", "b", admit.Restore},
		{"a first refresh", "Deployment", "", refresh("1"), "a", admit.Refresh},
		{"a second refresh", "Deployment", refresh("1"), refresh("2"), "a", admit.Refresh},
		{"the same refresh", "Deployment", refresh("1"), refresh("1"), "a", admit.Keep},
		{"an empty refresh", "Deployment", refresh("1"), refresh(""), "a", admit.Keep},
		{"a refresh removed", "Deployment", refresh("1"), "", "a", admit.Keep},
		{"a rollback", "Deployment", refresh("2"), refresh("1"), "b", admit.Apply},
		{"a label", "Deployment", "", "labels: {a: b}", "a", admit.Keep},
		{"a label on another kind", "Rollout", "", "labels: {a: b}", "a", admit.Keep},
		{"a refresh of another kind", "Rollout", "", refresh("1"), "a", admit.Refresh},
		{"a new image in another kind", "Rollout", "", "", "b", admit.Apply},
	} {
		req := admit.Request{Object: object(t, c.kind, c.metadata, containers("a"))}
		if c.oldImage != "" {
			req.Old = object(t, c.kind, c.oldMetadata, containers(c.oldImage))
		}
		if got := req.Action(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestEachContainerKeepsItsOwnBuildOfATag(t *testing.T) {
	const spec = pinAll + "components: [{name: a, select: {container: c0}, images: [{match: '*', update: manual}]}]"
	bare := containers("app:1", "app:1")
	created := admitted(t, admitter(t, spec, registry{build: 1}), object(t, "Deployment", "", bare), nil)
	refresh := object(t, "Deployment", strings.Replace(withRecordOf(created), "{", "{berth.fn/refresh: now, ", 1), containers(pinned("app:1", 1), pinned("app:1", 1)))
	refreshed := admitted(t, admitter(t, spec, registry{build: 2}), refresh, created)
	wantAll(t, refreshed, "image", pinned("app:1", 1), pinned("app:1", 2))

	again := admitted(t, admitter(t, spec, registry{build: 3}), object(t, "Deployment", withRecordOf(refreshed), bare), refreshed)
	wantAll(t, again, "image", pinned("app:1", 1), pinned("app:1", 2))
}

func TestACustomResourceKeepsItsDigestToo(t *testing.T) {
	created := admitted(t, admitter(t, pinAll, registry{build: 1}), object(t, "Rollout", "", containers("app:1")), nil)
	again := admitted(t, admitter(t, pinAll, registry{build: 2}), object(t, "Rollout", "", containers("app:1")), created)
	wantAll(t, again, "image", pinned("app:1", 1))
}

func TestAnAdoptedDigest(t *testing.T) {
	at := func(build int) admit.Admitter {
		return admitter(t, "images: [{match: '*', adopt: true}]", registry{build: build})
	}
	authored := containers(pinned("app:1", 1))
	created := admitted(t, at(2), object(t, "Deployment", "", authored), nil)
	wantAll(t, created, "image", pinned("app:1", 1))

	want := []admit.Move{{Image: "docker.io/library/app:1", Old: pinned("", 1)[1:], New: pinned("", 2)[1:]}}
	if due, results := at(2).DueMoves(t.Context(), created); !slices.Equal(due, want) {
		t.Errorf("the schedule finds %v, %v", due, results.Lines())
	}
	moved := admitted(t, at(2), object(t, "Deployment", "annotations: {berth.fn/refresh: now}", authored), created)
	if moves := at(2).Moves(created, moved); !slices.Equal(moves, want) {
		t.Errorf("the refresh made %v", moves)
	}
	for name, c := range map[string]struct {
		request *resource.Resource
		build   int
	}{
		"a re-apply":            {object(t, "Deployment", withRecordOf(moved), authored), 2},
		"a rollback":            {created, 1},
		"a new authored digest": {object(t, "Deployment", withRecordOf(moved), containers(pinned("app:1", 3))), 3},
	} {
		t.Run(name, func(t *testing.T) {
			wantAll(t, admitted(t, at(4), c.request, moved), "image", pinned("app:1", c.build))
		})
	}
}

func TestASecondInvocationChangesNothing(t *testing.T) {
	const spec = pinAll + "tolerations: [{key: a, operator: Exists}]"
	once := admitted(t, admitter(t, spec, registry{build: 1}), object(t, "Deployment", "", containers("app:1", "app:2-SNAPSHOT")), nil)
	if twice := admitted(t, admitter(t, spec, registry{build: 2}), once, nil); !yamledit.Equal(once.Node, twice.Node) {
		t.Errorf("%s became %s", once.Node.JSON(), twice.Node.JSON())
	}
}

func TestAChangedPolicyArrivesWithTheNextDeployment(t *testing.T) {
	created := admitted(t, admitter(t, pinAll+"tolerations: [{key: old, operator: Exists}]", registry{build: 1}), object(t, "Deployment", "", containers("app:1")), nil)
	reapplied := object(t, "Deployment", withRecordOf(created), containers("app:1")+"tolerations: [{key: old, operator: Exists}]")
	stored := admitted(t, admitter(t, pinAll+"tolerations: [{key: new, operator: Exists}]", registry{build: 2}), reapplied, created)
	wantAll(t, stored, "key", "new")
	wantAll(t, stored, "image", pinned("app:1", 1))
}

func TestAJobGetsItsOldEditsWhateverThePolicyHasBecome(t *testing.T) {
	const settings = "nodeSelector: {pool: a}, imagePullSecrets: [{name: login}], tolerations: [{key: berth, operator: Exists}], pullPolicy: Always"
	authored := containers("app:1") + "tolerations: [{key: own, operator: Exists}]"
	created := admitted(t, admitter(t, pinAll+settings, registry{build: 1}), object(t, "Job", "", authored), nil)
	for _, metadata := range []string{"", withRecordOf(created)} {
		again := admitted(t, admitter(t, "nodeSelector: {zone: b}", registry{down: true}), object(t, "Job", metadata, authored), created)
		if !yamledit.Equal(again.Node, created.Node) {
			t.Errorf("%s became %s", created.Node.JSON(), again.Node.JSON())
		}
	}
	renamed := named(t, "renamed", pinAll, registry{down: true})
	if again := admitted(t, renamed, object(t, "Job", withRecordOf(created), authored), created); !yamledit.Equal(again.Node, created.Node) {
		t.Errorf("under a renamed policy, %s became %s", created.Node.JSON(), again.Node.JSON())
	}
	// The API server is left to refuse a new image.
	wantAll(t, admitted(t, admitter(t, pinAll, registry{}), object(t, "Job", withRecordOf(created), containers("app:2")), created), "image", "app:2")
}

func TestARenamedPolicyKeepsTheDigestAndTakesThePinOver(t *testing.T) {
	created := admitted(t, admitter(t, pinAll, registry{build: 1}), object(t, "Deployment", "", containers("app:1")), nil)
	renamed := named(t, "renamed", pinAll, registry{build: 2})
	again := admitted(t, renamed, object(t, "Deployment", withRecordOf(created), containers("app:1")), created)
	wantAll(t, again, "image", pinned("app:1", 1))
	if moves, _ := renamed.DueMoves(t.Context(), again); len(moves) != 1 {
		t.Errorf("the schedule finds %v", moves)
	}
}

func TestKustomizesAnnotationsMeanNothing(t *testing.T) {
	const metadata = `namespace: team, annotations: {config.kubernetes.io/local-config: "true", internal.config.kubernetes.io/previousNamespaces: infra}`
	a := admitter(t, pinAll+"verify: [{match: app, publicKey: unread}], components: [{name: a, select: {namespace: infra}, tolerations: [{key: infra, operator: Exists}]}]", registry{build: 1})
	stored := admitted(t, a, object(t, "Pod", metadata, containers("app:1")), nil)
	wantAll(t, stored, "image", pinned("app:1", 1))
	wantAll(t, stored, "key")
	if got := stored.Annotations.Get(resource.LocalConfig); got != "true" {
		t.Errorf("the annotation has become %q", got)
	}
	if !verify(t, a, object(t, "Pod", metadata, containers(pinned("app:1", 0))), stored).Failed() {
		t.Error("an update has put an unsigned image into the Pod")
	}
}

func TestAnotherPolicysPinsAreTheAuthors(t *testing.T) {
	text := fmt.Sprintf(`v1`+"\n"+`{"policy":"repository","setting":"images","path":"spec.template.spec.containers[name=c0].image","was":"app:1","now":%q,"pin":"docker.io/library/app:1"}`+"\n", pinned("app:1", 1))
	rendered := object(t, "Deployment", withRecord(text), containers(pinned("app:1", 1)))
	a := admitter(t, pinAll, registry{build: 2})
	if stored := admitted(t, a, rendered, nil); !yamledit.Equal(stored.Node, rendered.Node) {
		t.Errorf("%s became %s", rendered.Node.JSON(), stored.Node.JSON())
	}
	if moves, results := a.DueMoves(t.Context(), rendered); moves != nil || results != nil {
		t.Errorf("the schedule finds %v, %v", moves, results.Lines())
	}
}

func TestAForgedRecordHidesNothingFromVerify(t *testing.T) {
	a := admitter(t, pinAll+"verify: [{match: app, publicKey: unread}]", registry{build: 1})
	unsigned := pinned("app:1", 0)
	for name, c := range map[string]struct{ metadata, line string }{
		"a container as a toleration": {"", fmt.Sprintf(`"setting":"tolerations","path":"spec.template.spec.containers","now":{"name":"c0","image":%q}`, unsigned)},
		"an image as a pull policy":   {"", fmt.Sprintf(`"setting":"pullPolicy","path":"spec.template.spec.containers[0].image","was":"b","now":%q`, unsigned)},
		"a marker":                    {`labels: {berth.fn/enabled: "true"}`, `"setting":"pullPolicy","path":"metadata.labels[\"berth.fn/enabled\"]","was":"false","now":"true"`},
	} {
		for _, policy := range []string{"cluster", "other"} {
			forged := object(t, "Deployment", withRecord(`v1`+"\n"+`{"policy":"`+policy+`",`+c.line+"}\n")+c.metadata, containers(unsigned))
			node, results := a.Admit(t.Context(), admit.Request{Object: forged})
			denied := slices.ContainsFunc(results, func(r report.Result) bool { return r.Reason == report.Unverified })
			if !denied && (results.Failed() || strings.Contains(node.JSON(), unsigned)) {
				t.Errorf("%s, by the policy %s: %v %s", name, policy, results.Lines(), node.JSON())
			}
		}
	}
}

func TestAnOutageExcusesOnlyWhatIsDeployed(t *testing.T) {
	const spec = pinAll + "verify: [{match: app, publicKey: unread}]"
	old := admitted(t, admitter(t, spec, registry{build: 1}), object(t, "Deployment", "", containers("app:1-SNAPSHOT")), nil)
	for image, denied := range map[string]bool{"app:1-SNAPSHOT": false, "app:2-SNAPSHOT": true, pinned("app:1-SNAPSHOT", 2): true} {
		_, results := admitter(t, spec, registry{down: true}).Admit(t.Context(), admit.Request{Object: object(t, "Deployment", "", containers(image)), Old: old})
		if results.Failed() != denied || results.Lines() == nil {
			t.Errorf("%s gives %v", image, results.Lines())
		}
	}
}

func TestOperatorsWorkload(t *testing.T) {
	ownedBy := func(apiVersion, kind string) string {
		return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: a, controller: true}]", apiVersion, kind)
	}
	operator, replicaSet, deployment := ownedBy("example.com/v1", "Database"), ownedBy("apps/v1", "ReplicaSet"), ownedBy("apps/v1", "Deployment")
	for name, c := range map[string]struct {
		owners map[string]string
		want   string
	}{
		"no owner":                     {map[string]string{}, ""},
		"the operator's own Pod":       {map[string]string{"Pod": operator}, ""},
		"a user's Deployment":          {map[string]string{"Pod": replicaSet, "ReplicaSet": deployment, "Deployment": ""}, ""},
		"an operator's Deployment":     {map[string]string{"Pod": replicaSet, "ReplicaSet": deployment, "Deployment": operator}, "Deployment/a"},
		"an operator's ReplicaSet":     {map[string]string{"Pod": replicaSet, "ReplicaSet": operator}, "ReplicaSet/a"},
		"an operator's kind of a name": {map[string]string{"Pod": ownedBy("apps.kruise.io/v1beta1", "StatefulSet"), "StatefulSet": operator}, ""},
		"a deleted owner":              {map[string]string{"Pod": replicaSet}, ""},
		"owners in a circle":           {map[string]string{"Pod": replicaSet, "ReplicaSet": replicaSet}, ""},
	} {
		workload, err := admit.OperatorsWorkload(object(t, "Pod", c.owners["Pod"], ""), func(r *resource.Resource) (*resource.Resource, error) {
			if metadata, ok := c.owners[r.Kind]; ok {
				return object(t, r.Kind, metadata, ""), nil
			}
			return nil, nil
		})
		if err != nil || (workload == nil) != (c.want == "") || workload != nil && workload.String() != c.want {
			t.Errorf("%s: got %v, %v", name, workload, err)
		}
	}
}
