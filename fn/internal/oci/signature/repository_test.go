package signature

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"berth.fn/berth/tests/testsigner"
)

// repository is a Source on a loopback registry, with one unsigned image.
type repository struct {
	name.Repository
	image name.Digest
	calls atomic.Int32
}

func newRepository(t *testing.T, opts ...registry.Option) *repository {
	t.Helper()
	server := httptest.NewServer(registry.New(append(opts, registry.Logger(log.New(io.Discard, "", 0)))...))
	t.Cleanup(server.Close)
	r := &repository{Repository: must(name.NewRepository(server.Listener.Addr().String() + "/app"))}
	r.image = r.push(t)
	return r
}

func (r *repository) push(t *testing.T) name.Digest {
	t.Helper()
	image := must(random.Image(16, 1))
	ref := r.Digest(must(image.Digest()).String())
	check(t, remote.Write(ref, image))
	return ref
}

func (r *repository) sign(t *testing.T, signer *testsigner.Signer, layout testsigner.Layout) {
	t.Helper()
	check(t, signer.Sign(r.image.String(), layout))
}

// signAnd attaches a signature after edit has had its way with it.
func (r *repository) signAnd(t *testing.T, signer *testsigner.Signer, layout testsigner.Layout, edit func(*testsigner.Signature)) {
	t.Helper()
	sig := must(signer.Signature(r.image.String(), layout))
	edit(sig)
	check(t, sig.Attach(r.image.String()))
}

func (r *repository) verify(t *testing.T, s Signer) error {
	t.Helper()
	return Verify(t.Context(), r, Image{Digest: r.image.DigestStr()}, []*Verifier{must(newVerifier(s))})[0]
}

func (r *repository) Manifest(ctx context.Context, reference string) ([]byte, bool, error) {
	r.calls.Add(1)
	var ref name.Reference = r.Tag(reference)
	if strings.Contains(reference, ":") {
		ref = r.Digest(reference)
	}
	desc, err := remote.Get(ref, remote.WithContext(ctx))
	if status, ok := errors.AsType[*transport.Error](err); ok && status.StatusCode == http.StatusNotFound {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	return desc.Manifest, true, nil
}

func (r *repository) Blob(ctx context.Context, digest string) ([]byte, error) {
	r.calls.Add(1)
	body, err := must(remote.Layer(r.Digest(digest), remote.WithContext(ctx))).Compressed()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(body)
	return data, errors.Join(err, body.Close())
}

func (r *repository) Referrers(ctx context.Context, digest string) ([]v1.Descriptor, error) {
	r.calls.Add(1)
	index, err := remote.Referrers(r.Digest(digest), remote.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	return must(index.IndexManifest()).Manifests, nil
}

func eachLayout(t *testing.T, test func(*testing.T, *repository, testsigner.Layout)) {
	t.Helper()
	for _, layout := range []testsigner.Layout{testsigner.Tag, testsigner.Bundle} {
		t.Run(string(layout), func(t *testing.T) { test(t, newRepository(t), layout) })
	}
}

// expect wants err to be one line that contains want, or nil if want is empty.
func expect(t *testing.T, err error, want string) {
	t.Helper()
	switch {
	case want == "" && err != nil:
		t.Errorf("unexpected error: %v", err)
	case want != "" && (err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n")):
		t.Errorf("got error %v\nwant one line with %q", err, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
