package registry

// This file reads the two lists that a registry serves in pages: a repository's tags, and the
// referrers of a manifest. A referrer is a manifest that is attached to another, as a signature is
// to its image. Each page names the next one in its Link header.

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/opencontainers/go-digest"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/memo"
)

const (
	maxReferrerPages = 32
	maxTagPages      = 1000
)

// Referrers lists the manifests whose subject is the given digest, by the referrers API or else
// by its fallback tag. Finding none is not an error.
func (r *Repository) Referrers(ctx context.Context, subject string) ([]v1.Descriptor, error) {
	all, err := r.fetchReferrers(ctx, digestOrEmpty(subject))
	return all, r.asProblem(ctx, err)
}

func (r *Repository) fetchReferrers(ctx context.Context, subject digest.Digest) ([]v1.Descriptor, error) {
	if subject == "" {
		return nil, r.host.invalidResponse("a malformed digest")
	}
	var all []v1.Descriptor
	address := r.url("referrers", string(subject))
	for number := range maxReferrerPages {
		page, err := r.fetch(ctx, http.MethodGet, address, string(types.OCIImageIndex), defaultSendOptions)
		if number == 0 && r.lacksReferrersAPI(ctx, page, err) {
			return r.fetchReferrersByTag(ctx, subject)
		}
		if err != nil {
			return nil, err
		}
		listed, err := r.parseReferrers(page.body)
		if err != nil {
			return nil, err
		}
		all = append(all, listed...)

		address, err = nextPage(address, page.header)
		if err != nil {
			return nil, r.host.invalidResponse("a malformed link to more referrers")
		}
		if address == nil {
			return all, nil
		}
	}
	return nil, r.host.invalidResponse(fmt.Sprintf("more than %d pages of referrers", maxReferrerPages))
}

// lacksReferrersAPI reports whether the outcome of the first request shows a registry without the
// referrers API. Such a registry should answer 404, but older ones send other statuses, or a 200
// that is not an index.
func (r *Repository) lacksReferrersAPI(ctx context.Context, first reply, err error) bool {
	if err == nil {
		return mediaType(first.header) != string(types.OCIImageIndex)
	}
	failure := r.host.asError(ctx, err)
	return failure.Reason == report.NotFound || failure.Status != 0
}

// fetchReferrersByTag reads the index that signing tools keep under the tag sha256-HEX where a
// registry has no referrers API. The OCI specification cuts a longer hash to 64 digits.
func (r *Repository) fetchReferrersByTag(ctx context.Context, subject digest.Digest) ([]v1.Descriptor, error) {
	body, found, err := r.Manifest(ctx, fmt.Sprintf("%s-%.64s", subject.Algorithm(), subject.Encoded()))
	if !found {
		return nil, err
	}
	return r.parseReferrers(body)
}

func (r *Repository) parseReferrers(body []byte) ([]v1.Descriptor, error) {
	index, err := v1.ParseIndexManifest(bytes.NewReader(body))
	if err != nil {
		return nil, r.host.invalidResponse("a malformed list of referrers")
	}
	return index.Manifests, nil
}

// Tags lists the repository's tags, in the registry's order.
func (r *Repository) Tags(ctx context.Context) ([]string, error) {
	all, err := r.fetchTags(ctx)
	return all, r.asProblem(ctx, err)
}

func (r *Repository) fetchTags(ctx context.Context) ([]string, error) {
	var all []string
	address := r.url("tags", "list")
	address.RawQuery = "n=1000"
	for range maxTagPages {
		page, err := r.fetch(ctx, http.MethodGet, address, "application/json", tagsSendOptions)
		if err != nil {
			return nil, err
		}
		var listed struct{ Tags []string }
		if json.Unmarshal(page.body, &listed) != nil {
			return nil, r.host.invalidResponse("a malformed list of tags")
		}
		all = append(all, listed.Tags...)

		address, err = nextPage(address, page.header)
		if err != nil {
			return nil, r.host.invalidResponse("a malformed link to more tags")
		}
		if address == nil {
			return all, nil
		}
	}
	return nil, r.host.invalidResponse(fmt.Sprintf("more than %d pages of tags", maxTagPages))
}

// nextLink matches a Link header such as </v2/app/tags/list?last=v9>; rel="next".
var nextLink = memo.Regexp(`<([^>]*)>[^,<]*;\s*rel="?next\b`)

// nextPage returns the address of the page after the current one, or nil if there is none.
// A link cannot lead to another server, because sendAuthenticated uses only its path and query.
func nextPage(current *url.URL, header http.Header) (*url.URL, error) {
	link := nextLink().FindStringSubmatch(strings.Join(header.Values("Link"), ","))
	if link == nil {
		return nil, nil
	}
	return current.Parse(link[1])
}
