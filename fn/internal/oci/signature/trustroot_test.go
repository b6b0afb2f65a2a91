package signature

import (
	"context"
	"crypto/ed25519"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	sigstore "github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"

	"berth.fn/berth/tests/testsigner"
)

// mirror is an in-memory TUF repository that publishes the test authority's root.
type mirror struct {
	PublicRoot
	failures atomic.Int32 // the requests that are still to fail
	files    map[string][]byte
	fetches  atomic.Int32
	stalled  atomic.Bool
}

func newMirror(t *testing.T) *mirror {
	t.Helper()
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	signer, expiry := must(sigstore.LoadED25519Signer(private)), time.Now().Add(24*time.Hour)
	trustedRoot := []byte(authority.TrustedRoot())

	anchor, targets := metadata.Root(expiry), metadata.Targets(expiry)
	for _, role := range metadata.TOP_LEVEL_ROLE_NAMES {
		check(t, anchor.Signed.AddKey(must(metadata.KeyFromPublicKey(private.Public())), role))
	}
	targets.Signed.Targets["trusted_root.json"] = must(metadata.TargetFile().FromBytes("trusted_root.json", trustedRoot, "sha256"))

	m := &mirror{files: map[string][]byte{
		"/timestamp.json":  signed(metadata.Timestamp(expiry), signer),
		"/1.snapshot.json": signed(metadata.Snapshot(expiry), signer),
		"/1.targets.json":  signed(targets, signer),
		"/targets/" + strings.TrimPrefix(digestOf(trustedRoot), "sha256:") + ".trusted_root.json": trustedRoot,
	}}
	m.transport, m.anchor = m, signed(anchor, signer)
	return m
}

func signed[T metadata.Roles](role *metadata.Metadata[T], signer sigstore.Signer) []byte {
	role.ClearSignatures()
	must(role.Sign(signer))
	return must(role.ToBytes(false))
}

func (m *mirror) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Path == "/timestamp.json" {
		m.fetches.Add(1)
	}
	w := httptest.NewRecorder()
	body, ok := m.files[req.URL.Path]
	switch failures := m.failures.Add(-1); {
	case m.stalled.Load():
		<-req.Context().Done()
		return nil, req.Context().Err()
	case failures == 0:
		return nil, errors.New("connection reset")
	case failures > 0:
		w.WriteHeader(http.StatusServiceUnavailable)
	case ok:
		_, _ = w.Write(body)
	default:
		http.NotFound(w, req)
	}
	return w.Result(), nil
}

// verify checks r's image with m in the place of Sigstore's public repository.
func (m *mirror) verify(ctx context.Context, r *repository) error {
	v := must(m.New(Signer{Issuer: issuer, Subject: subject}))
	return Verify(ctx, r, Image{Digest: r.image.DigestStr()}, []*Verifier{v})[0]
}

func (m *mirror) wantFetches(t *testing.T, want int32) {
	t.Helper()
	if got := m.fetches.Load(); got != want {
		t.Errorf("the root was fetched %d times, want %d", got, want)
	}
}

func TestDefaultRootIsFetchedOnceAndOnDemand(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("TMPDIR", dir)
	t.Setenv("HOME", "")
	m, r := newMirror(t), newRepository(t)

	r.sign(t, certify(testsigner.Identity{Subject: "eve@example.com"}), testsigner.Tag)
	expect(t, m.verify(t.Context(), r), "eve@example.com")
	m.wantFetches(t, 0)

	r.sign(t, certify(testsigner.Identity{}), testsigner.Bundle)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { expect(t, m.verify(t.Context(), r), "") })
	}
	wg.Wait()
	m.wantFetches(t, 1)
	if written := must(os.ReadDir(dir)); len(written) > 0 {
		t.Errorf("wrote %v", written)
	}
}

func TestDefaultRootFailsClosed(t *testing.T) {
	m, r := newMirror(t), newRepository(t)
	for path := range m.files {
		if strings.HasPrefix(path, "/targets/") {
			m.files[path] = []byte(testsigner.NewAuthority("theirs").TrustedRoot())
		}
	}
	r.sign(t, must(testsigner.NewAuthority("theirs").Certify(testsigner.Identity{Issuer: issuer, Subject: subject})), testsigner.Tag)
	for range 2 {
		expect(t, m.verify(t.Context(), r), "public trusted root could not be fetched")
	}
	m.wantFetches(t, 1)
}

func TestDefaultRootObeysTheContext(t *testing.T) {
	m := newMirror(t)
	m.stalled.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := m.cachedOrFetch(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}

	m.stalled.Store(false)
	_, err := m.cachedOrFetch(t.Context())
	expect(t, err, "")
}

func TestDefaultRootIsRetriedAndRefreshed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMirror(t)
		get := func(after time.Duration, failures int32, want string, fetches int32) {
			t.Helper()
			time.Sleep(after)
			m.failures.Store(failures)
			_, err := m.cachedOrFetch(t.Context())
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
			m.wantFetches(t, fetches)
		}
		get(0, 3, "", 1)
		get(59*time.Minute, 0, "", 1)
		get(time.Minute, 0, "", 2)
		get(time.Hour, 100, "status 503", 2)
		get(0, 0, "status 503", 2)
		get(time.Minute, 0, "", 3)
	})
}
