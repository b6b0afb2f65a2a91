package engine_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

func digestOf(image string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(image))) }

// registry has every image but those named slow, and a signature for all but
// those named unsigned. The tag 1-alias has the digest of the tag 1.
type registry struct{}

func (registry) Resolve(_ context.Context, lookups []engine.Lookup) []engine.Answer {
	answers := make([]engine.Answer, len(lookups))
	for i, l := range lookups {
		if answers[i].Digest = digestOf(l.Repository + ":" + strings.TrimSuffix(l.Reference, "-alias")); strings.HasSuffix(l.Repository, "/slow") {
			answers[i] = engine.Answer{Reason: report.RateLimited, Err: errors.New("too many requests")}
		}
	}
	return answers
}

func (registry) Signer(int) engine.Signer { return engine.Signer{ID: "key", Name: "the key"} }

func (registry) Verify(ctx context.Context, check engine.SignatureCheck) []error {
	err := ctx.Err()
	if strings.HasSuffix(check.Repository, "/unsigned") {
		err = errors.New("no signature")
	}
	return slices.Repeat([]error{err}, len(check.Entries))
}

func parse(t *testing.T, text string) *resource.Resource {
	t.Helper()
	stream, err := yamledit.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return resource.New(stream.Docs()[0])
}

func newEngine(t *testing.T, spec string) *engine.Engine {
	t.Helper()
	policy, results := config.Load(parse(t, "{apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: p}, spec: {images: [{match: '*'}], "+spec+"}}"), nil)
	if results != nil {
		t.Fatal(results.Lines())
	}
	return engine.New(policy, registry{}, registry{})
}

// deployments returns one for each name, with the image r.example/NAME:1.
func deployments(t *testing.T, names ...string) (items []*resource.Resource) {
	t.Helper()
	for _, name := range names {
		items = append(items, parse(t, fmt.Sprintf(
			"{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {template: {spec: {containers: [{name: c, image: r.example/%[1]s:1}]}}}}", name)))
	}
	return items
}

func apply(t *testing.T, e *engine.Engine, items []*resource.Resource, sources engine.Sources) engine.Outcome {
	t.Helper()
	return verified(t, e, items, sources, engine.Known, engine.Registry).Apply(t.Context())
}

func verified(t *testing.T, e *engine.Engine, items []*resource.Resource, sources engine.Sources, chain ...engine.PinSource) *engine.Verified {
	t.Helper()
	ctx := t.Context()
	return e.Plan(ctx, engine.Input{Items: items}, sources).Resolve(ctx, chain...).Verify(ctx)
}

func emptyLock() *lock.Lock {
	l, _ := lock.Read(resource.New(lock.New("p")))
	return l
}

func TestConcurrentRunsShareAnEngineAndALock(t *testing.T) {
	e := newEngine(t, `verify: [{match: "*", publicKey: k}], components: [{name: odd, select: {name: ".*[13579]"}, tolerations: [{key: odd}]}]`)
	shared, common := emptyLock(), deployments(t, "common")
	var runs sync.WaitGroup
	for i := range 32 {
		name := fmt.Sprint("app", i)
		items := append(deployments(t, name), common...)
		runs.Go(func() {
			out := apply(t, e, items, engine.Sources{Lock: shared, CanSaveLock: true})
			image, spec := "r.example/"+name+":1", out.Items[0].Get("spec").JSON()
			if out.Results != nil || !strings.Contains(spec, image+"@"+digestOf(image)) || strings.Contains(spec, "tolerations") != (i%2 == 1) {
				t.Errorf("%s: got %s, %q", name, spec, out.Results.Lines())
			}
			if c := out.LockChanges; len(c.Pins) != 2 || len(c.Proofs) != 2 || c.Pins[lock.Key{Image: image}] != digestOf(image) {
				t.Errorf("%s: got the changes %v", name, c)
			}
		})
	}
	runs.Wait()
	if shared.Len() != 0 {
		t.Error("a run has changed the lock that it was given")
	}
}

func TestNoMatchIsJudgedOverSeveralRuns(t *testing.T) {
	e := newEngine(t, `components: [{name: a, select: {name: a}, pullPolicy: Always}, {name: b, select: {name: b}, pullPolicy: Always}]`)
	a, b := apply(t, e, deployments(t, "a"), engine.Sources{}), apply(t, e, deployments(t, "b"), engine.Sources{})
	if a.Results != nil || e.Unmatched(a, b) != nil {
		t.Errorf("got %q and %q", a.Results.Lines(), e.Unmatched(a, b).Lines())
	}
	if got := e.Conclude(a); len(got) != 1 || got[0].Reason != report.NoMatch || got[0].Field != "spec.components[1].select" {
		t.Errorf("got %q", got.Lines())
	}
}

func TestWhatAFailedRunOffersToTheLock(t *testing.T) {
	for _, tc := range []struct {
		name, timeout string
		images        []string
		pins, proofs  int
		unfinished    bool
	}{
		{"a slow registry", "1m", []string{"a", "slow"}, 1, 1, true},
		{"a missing signature", "1m", []string{"a", "unsigned"}, 1, 1, false},
		{"no time to verify", "1ns", []string{"a", "b"}, 2, 0, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			e := newEngine(t, `verify: [{match: "*", publicKey: k}], timeout: `+tc.timeout)
			sources := engine.Sources{Lock: emptyLock(), CanSaveLock: true}
			out := verified(t, e, deployments(t, tc.images...), sources, engine.Known, engine.Registry).LockOnly(t.Context())
			if c := out.LockChanges; !out.Results.Failed() || len(c.Pins) != tc.pins || len(c.Proofs) != tc.proofs || out.Unfinished != tc.unfinished {
				t.Errorf("got %v, unfinished %t, %q", c, out.Unfinished, out.Results.Lines())
			}
		})
	}
}
