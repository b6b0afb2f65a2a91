package admit_test

import (
	"context"
	"fmt"
	"testing"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/yaml/resource"
)

func verify(t *testing.T, a admit.Admitter, object, old *resource.Resource) report.Results {
	t.Helper()
	a.Engine = engine.New(admit.VerifyOnly(a.Engine.Policy()), nil, nil)
	return a.Verify(t.Context(), admit.Request{Object: object, Old: old})
}

// signedAt has signatures only in one repository, and only on the index of one tag.
type signedAt struct {
	registry
	image string
}

func (s signedAt) Verify(_ context.Context, check engine.SignatureCheck) []error {
	if check.Repository+":"+check.Tag != s.image {
		return []error{fmt.Errorf("%s:%s has no signature", check.Repository, check.Tag)}
	}
	return []error{nil}
}

func TestWhatBerthHasPinnedPassesTheSecondCheck(t *testing.T) {
	a := admitter(t, `images: [{match: '*', form: digestOnly, platform: linux/arm64}], verify: [{match: example.com/app, publicKey: unread}],
		registries: [{host: example.com, pullFrom: mirror.example.com/cache}]`, registry{})
	a.Registries = signedAt{registry{build: 1}, "example.com/app:1"}
	stored := admitted(t, a, object(t, "Deployment", "", containers("example.com/app:1")), nil)
	wantAll(t, stored, "image", pinned("mirror.example.com/cache/app", 1))
	results := verify(t, a, stored, nil)
	if results != nil {
		t.Error(results.Lines())
	}
}

func TestARecordCannotRenameAnImageForVerify(t *testing.T) {
	a := admitter(t, "verify: [{match: 'app:1', publicKey: unread}]", registry{})
	unsigned := pinned("app:1", 0)
	for _, claimed := range []string{"docker.io/library/other:1", "docker.io/library/app:2"} {
		line := fmt.Sprintf(`{"policy":"cluster","setting":"images","path":"spec.containers[name=c0].image","was":%q,"now":%q,"pin":%[1]q}`, claimed, unsigned)
		if !verify(t, a, object(t, "Pod", withRecord("v1\n"+line+"\n"), containers(unsigned)), nil).Failed() {
			t.Errorf("the image got in as %s", claimed)
		}
	}
}

func TestVerifyGivesNoAdvice(t *testing.T) {
	a := admitter(t, "strict: true, verify: [{match: app, publicKey: unread}]", registry{})
	results := verify(t, a, object(t, "Job", "", containers("other", "IMAGE_URL", "auto", pinned("app:1", 1))), nil)
	if results != nil {
		t.Error(results.Lines())
	}
}
