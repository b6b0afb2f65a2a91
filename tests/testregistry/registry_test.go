package testregistry_test

import (
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"

	"berth.fn/berth/tests/testregistry"
)

func start(t *testing.T, opts testregistry.Options) *testregistry.Registry {
	t.Helper()
	reg, err := testregistry.Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(reg.Close)
	return reg
}

// The expected output of every example depends on these digests.
func TestDigestsNeverChange(t *testing.T) {
	reg := start(t, testregistry.Options{})
	if got := reg.Push("app:v1", 1); got != "sha256:546e3adfcaf71d74ff0cf54afacba9b3e9dcbd84a41ccb07c93bece92771d4e8" {
		t.Errorf("image: got %s", got)
	}
	if got, _ := reg.PushIndex("app:v1", 1, "linux/amd64", "linux/arm/v7"); got != "sha256:98c1ef4a1f4daf7719b40be005773852d4b9d2bb3a74f180cdf65ba07f11ab27" {
		t.Errorf("index: got %s", got)
	}
}

func TestAnotherClientCanCopy(t *testing.T) {
	reg := start(t, testregistry.Options{Tokens: testregistry.MultiScope, Username: "alice", Password: "secret"})
	want, _ := reg.PushIndex("app:v1", 1, "linux/amd64", "linux/arm64")
	auth := crane.WithAuth(&authn.Basic{Username: "alice", Password: "secret"})
	if err := crane.Copy(reg.Host()+"/app:v1", reg.Host()+"/copy:v1", auth); err != nil {
		t.Fatal(err)
	}
	if got, err := crane.Digest(reg.Host()+"/copy:v1", auth); got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestOnDemand(t *testing.T) {
	reg := start(t, testregistry.Options{OnDemand: true})
	lookUp := func() string {
		digest, _ := crane.Digest(reg.Host()+"/app:v1", crane.WithAuth(authn.Anonymous))
		return digest
	}
	made := lookUp()
	if want := reg.Push("app:v1", 1); made != want {
		t.Errorf("got %q, want build 1, %s", made, want)
	}
	reg.Delete("app:v1")
	if got := lookUp(); got != "" {
		t.Errorf("got %s after Delete", got)
	}
	if want := reg.Push("app:v1", 2); want == made || lookUp() != want {
		t.Error("another build did not move the tag")
	}
}
