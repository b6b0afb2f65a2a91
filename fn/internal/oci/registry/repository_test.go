package registry

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/opencontainers/go-digest"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

func failure(err error) *Error {
	e, _ := errors.AsType[*Error](err)
	return e
}

func TestManifest(t *testing.T) {
	reg := private(t, testregistry.MultiScope)
	want := reg.Push("app:v1", 1)
	reg.Delete("app:v2")
	c := machine{}.client(t)
	repo := c.Repository(reg.Host()+"/app", [][]byte{[]byte(login(reg.Host(), password))})
	for _, reference := range []string{"v1", want} {
		if body, found, err := repo.Manifest(t.Context(), reference); err != nil || !found || digest.FromBytes(body).String() != want {
			t.Errorf("%s: got %s, %t, %v", reference, body, found, err)
		}
	}
	if _, found, err := repo.Manifest(t.Context(), "v2"); found || err != nil {
		t.Errorf("a missing tag: got %t, %v", found, err)
	}
	_, _, err := c.Repository(reg.Host()+"/app", nil).Manifest(t.Context(), "v1")
	wantError(t, failure(err), report.Unauthorized)
}

func TestBlob(t *testing.T) {
	good, forged, huge := digest.FromString("good").String(), digest.FromString("forged").String(), digest.FromString("huge").String()
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the storage got credentials")
		}
		switch strings.TrimPrefix(r.URL.Path, "/v2/app/blobs/") {
		case good, forged:
			_, _ = fmt.Fprint(w, "good")
		case huge:
			w.Header().Set("Content-Length", strconv.Itoa(16<<20+1))
		default:
			http.NotFound(w, r)
		}
	})
	reg := start(t, testregistry.Options{Tokens: testregistry.MultiScope, Middleware: on("/blobs/", redirectTo("http://"+storage))})
	repo := machine{}.client(t).Repository(reg.Host()+"/app", nil)
	if body, err := repo.Blob(t.Context(), good); err != nil || string(body) != "good" {
		t.Errorf("got %q, %v", body, err)
	}
	for blob, want := range map[string]string{forged: "does not match", huge: "larger than 16 MiB", "../x": "malformed digest"} {
		_, err := repo.Blob(t.Context(), blob)
		wantError(t, failure(err), report.InvalidResponse, want)
	}
	_, err := repo.Blob(t.Context(), digest.FromString("missing").String())
	wantError(t, failure(err), report.NotFound)
}

func TestReferrers(t *testing.T) {
	for _, api := range []bool{true, false} {
		reg := start(t, testregistry.Options{Referrers: api})
		signed, unsigned := reg.Push("app:v1", 1), reg.Push("app:v2", 1)
		want := reg.PushManifest("app:signature", types.OCIManifestSchema1, fmt.Appendf(nil, `{"schemaVersion":2,"subject":{"digest":%q}}`, signed))
		if !api {
			reg.PushManifest("app:"+strings.Replace(signed, ":", "-", 1), types.OCIImageIndex, []byte(indexOf(want)))
		}
		repo := machine{}.client(t).Repository(reg.Host()+"/app", nil)
		if got, err := repo.Referrers(t.Context(), signed); err != nil || len(got) != 1 || got[0].Digest.String() != want {
			t.Errorf("API %t: got %v, %v; want %s", api, got, err, want)
		}
		if got, err := repo.Referrers(t.Context(), unsigned); err != nil || len(got) != 0 {
			t.Errorf("API %t: got %v, %v; want none", api, got, err)
		}
	}
}

func indexOf(digest string) string {
	return fmt.Sprintf(`{"schemaVersion":2,"manifests":[{"mediaType":%q,"digest":%q}]}`, types.OCIManifestSchema1, digest)
}

func TestReferrersPaging(t *testing.T) {
	reg := start(t, testregistry.Options{Middleware: on("/referrers/", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		if page < 2 || strings.Contains(r.URL.Path, "endless") {
			w.Header().Set("Link", fmt.Sprintf(`<?page=0>; rel="first", <%s?page=%d>; rel="next"`, r.URL.Path, page+1))
		}
		w.Header().Set("Content-Type", string(types.OCIImageIndex))
		_, _ = fmt.Fprint(w, indexOf(digest.FromString(strconv.Itoa(page)).String()))
	})})
	c, subject := machine{}.client(t), digest.FromString("image").String()
	got, err := c.Repository(reg.Host()+"/app", nil).Referrers(t.Context(), subject)
	if err != nil || len(got) != 3 || got[2].Digest.String() != digest.FromString("2").String() {
		t.Errorf("got %v, %v; want three pages", got, err)
	}
	_, err = c.Repository(reg.Host()+"/endless", nil).Referrers(t.Context(), subject)
	wantError(t, failure(err), report.InvalidResponse, "pages")
}

func TestBlobWithSHA384(t *testing.T) {
	reg := start(t, testregistry.Options{Middleware: on("/blobs/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = fmt.Fprint(w, "good") })})
	repo := machine{}.client(t).Repository(reg.Host()+"/app", nil)
	if body, err := repo.Blob(t.Context(), digest.SHA384.FromString("good").String()); err != nil || string(body) != "good" {
		t.Errorf("got %q, %v", body, err)
	}
	_, err := repo.Blob(t.Context(), digest.SHA384.FromString("other").String())
	wantError(t, failure(err), report.InvalidResponse, "does not match")
}
