package registry

// Most registries do not take a password themselves. Their challenge names a token service:
//
//	WWW-Authenticate: Bearer realm="https://auth.example.com/token",service="example.com"
//
// The client shows its credentials, if it has any, at that URL, and names the scopes that it
// wants, such as repository:team/app:pull. It gets a token, which it sends to the registry.

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"golang.org/x/net/http/httpguts"

	"berth.fn/berth/fn/internal/api/report"
)

// maxRenewals is the most new tokens that one request fetches, even if each expires during a pause.
const maxRenewals = 10

// tokenKey is what a token is cached under. It includes the login, so that a token serves only
// callers that have the login for which it was issued.
type tokenKey struct {
	auth       authn.AuthConfig
	repository string
}

func (r *Repository) tokenKey(auth authn.AuthConfig) tokenKey {
	return tokenKey{auth: auth, repository: r.path}
}

// scope returns the right to pull from the repository, as a token service writes it.
func (r *Repository) scope() string { return "repository:" + r.path + ":pull" }

// sendWithToken sends the request with the token of the repository's batch if that works, and
// otherwise with one for the repository alone.
func (c *call) sendWithToken(auth authn.AuthConfig) (*http.Response, error) {
	isInBatch := c.batch != nil && len(c.batch.scopes) > 1
	if isInBatch && !c.host.tokens.Has(c.tokenKey(auth)) {
		resp, err := c.sendWithBatchToken(auth)
		if !errors.Is(err, errNeedsRepositoryToken) {
			return resp, err
		}
	}
	return c.sendWithRepositoryToken(auth)
}

// sendWithRepositoryToken sends the request with a token for this repository alone. A token is
// renewed when the registry refuses it, so neither its expires_in nor the clocks need to be right.
func (c *call) sendWithRepositoryToken(auth authn.AuthConfig) (*http.Response, error) {
	challenge := c.challenge
	for renewals := 0; ; renewals++ {
		failuresBefore := c.host.throttle.snapshot().failures
		token, err := c.fetchRepositoryToken(auth, challenge)
		if err != nil {
			return nil, err
		}
		resp, err := c.sendWithHeader("Bearer " + token)
		if !isRefused(err) {
			return resp, err
		}

		// The first token may be an old one from the cache. A new one can have expired only if
		// a pause or an outage held the request up. Otherwise its refusal is final.
		wasHeldUp := c.host.throttle.snapshot().failures != failuresBefore
		mayHaveExpired := renewals == 0 || wasHeldUp
		if !mayHaveExpired || renewals == maxRenewals {
			return nil, err
		}
		forgetIfUnchanged(&c.host.tokens, c.tokenKey(auth), token)
		if denied, ok := errors.AsType[*denial](err); ok && isBearer(denied.challenge) {
			challenge = denied.challenge // This challenge may name another scope or realm than the ping's.
		}
	}
}

// fetchRepositoryToken returns the repository's token from the cache, or else from the token service.
func (c *call) fetchRepositoryToken(auth authn.AuthConfig, challenge *transport.Challenge) (string, error) {
	ctx := c.req.Context()
	return computeOnce(ctx, &c.host.tokens, c.tokenKey(auth), hostLifetime, func() (string, error) {
		scopes := challenge.Parameters["scope"]
		if scopes == "" {
			scopes = c.scope()
		}
		return c.host.requestToken(ctx, auth, challenge, strings.Fields(scopes), tokenSendOptions)
	})
}

// requestToken asks the challenge's token service for a token with some scopes. If the service
// refuses the login, the error is a denial.
func (h *host) requestToken(ctx context.Context, auth authn.AuthConfig, challenge *transport.Challenge, scopes []string, options sendOptions) (string, error) {
	realm, err := url.Parse(challenge.Parameters["realm"])
	if err != nil || realm.Host == "" || !h.allowsScheme(realm) {
		return "", h.badRealm()
	}

	// go-containerregistry's Exchange makes the requests. Its errors do not tell the cases below
	// apart, so send keeps the last response and the last error.
	var last *http.Response
	var sendErr error
	send := roundTripper(func(req *http.Request) (*http.Response, error) {
		last, sendErr = h.sendWithRetries(req, options) // The library closes the body.
		return last, sendErr
	})
	answer, err := transport.Exchange(ctx, h.registryForRealm(realm), authn.FromConfig(auth), send, scopes, challenge)
	switch {
	case sendErr != nil:
		return "", sendErr
	case last == nil: // The library has rejected the realm without sending anything.
		return "", h.badRealm()
	case last.StatusCode >= http.StatusBadRequest && last.StatusCode < http.StatusInternalServerError:
		return "", tokenDenial(h.serverName(options), last)
	case err != nil || !httpguts.ValidHeaderFieldValue(answer.AccessToken+answer.Token):
		return "", h.invalidResponse("no usable token")
	case answer.AccessToken != "": // This is the name that OAuth 2 gives the token.
		return answer.AccessToken, nil
	}
	return answer.Token, nil
}

// registryForRealm returns the registry to pass to go-containerregistry's Exchange.
//
// The library refuses a realm at a private address, unless the registry has the same host and port.
// berth also accepts another port of the same machine, as GitLab uses. In that case the realm's own
// host is passed as the registry. Otherwise the registry is empty, and the library's check applies.
func (h *host) registryForRealm(realm *url.URL) name.Registry {
	registryHost, realmHost := h.address.Hostname(), realm.Hostname()
	isSameMachine := strings.EqualFold(registryHost, realmHost) || (isLoopback(registryHost) && isLoopback(realmHost))
	if !isSameMachine {
		return name.Registry{}
	}
	registry, _ := name.NewRegistry(realm.Host) // On an error the registry is empty, which is the stricter case.
	return registry
}

func (h *host) badRealm() *Error {
	return errorf(report.InvalidResponse, "%s names no token service, or one without HTTPS or at a private address", h.Name).
		fix("have its operator correct the registry's realm or external URL")
}

// tokenDenial returns the error for a token service's 4xx. Every such status is a denial, so that
// the next login is still tried. OAuth 2, for example, refuses a refresh token with a 400.
func tokenDenial(server string, resp *http.Response) *denial {
	denied := &denial{badLogin: is401Or403(resp)}
	switch {
	case resp.StatusCode == http.StatusForbidden && mediaType(resp.Header) == "text/html":
		denied.failure = blockedByProxy(server)
	case resp.StatusCode == http.StatusNotFound:
		denied.failure = errorf(report.InvalidResponse, "%s sent the unexpected status 404", server).
			fix("check the image's name, or have the registry's operator correct its realm")
	}
	return denied
}
