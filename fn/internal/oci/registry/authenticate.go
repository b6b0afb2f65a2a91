package registry

// This file sends a request with one login after another, until the registry accepts one.
//
// A registry asks for a login with a challenge, which is the WWW-Authenticate header of a 401.
// Most do so already in their answer to the ping, GET /v2/. Some leave the ping open and guard
// single repositories. They may do that with a bare 403 or 404, and then expect Basic
// authentication. So even a 404 can mean that another login is needed.

import (
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"berth.fn/berth/fn/internal/api/report"
)

// call is one request for a repository, which may be sent with several credentials in turn.
type call struct {
	*Repository
	req     *http.Request
	options sendOptions
	// challenge is how the registry has asked the client to log in, or nil if it has not asked.
	challenge *transport.Challenge
}

// denial is the error for an attempt that might succeed with another login. It never reaches a
// user: when all logins have been denied, explainDenials makes an *Error of them.
type denial struct {
	// status is the registry's 401, 403 or 404. It is 0 if the request never reached the registry,
	// because the token service refused the login or the password is known to be wrong.
	status int
	// challenge is that of the registry's 401, or nil.
	challenge *transport.Challenge
	// badLogin says that the registry or its token service answered 401 or 403.
	badLogin bool
	// failure is a better explanation than Unauthorized, or nil.
	failure *Error
}

func (*denial) Error() string { return "access was denied" }

// isRefused reports whether err is a denial for any reason but the registry's 404.
func isRefused(err error) bool {
	denied, ok := errors.AsType[*denial](err)
	return ok && denied.status != http.StatusNotFound
}

// sendAuthenticated sends req to the repository's host, and returns the response to the first
// login that the registry accepts. Of req's URL, only the path and the query are used.
//
// If the ping had no challenge, the first attempt is anonymous. An image that is open to all then
// gets no credentials sent and no credential helper run. A 404 that stands is a NotFound error.
func (r *Repository) sendAuthenticated(req *http.Request, options sendOptions) (*http.Response, error) {
	pinged, err := r.host.ping(req.Context())
	if err != nil {
		return nil, err
	}
	c := &call{Repository: r, req: withURL(req, r.host.url(pinged.scheme, req.URL)), options: options, challenge: pinged.challenge}
	var denials denialSummary
	if !c.isChallenged() {
		resp, err := c.sendWithHeader("")
		denied, isDenied := errors.AsType[*denial](err)
		if !isDenied {
			return resp, err
		}
		denials.add(denied)
		c.challenge = denied.challenge
	}

	resp, err := c.tryCredentials(&denials)
	if !errors.Is(err, errAllDenied) {
		return resp, err
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	return nil, c.explainDenials(denials, pinged)
}

// isChallenged reports whether the registry has asked for a login.
func (c *call) isChallenged() bool { return c.challenge != nil }

// errAllDenied says that no login is left to try.
var errAllDenied = errors.New("every login was denied")

// tryCredentials sends the request with each login in turn, and returns the first outcome that is
// not a denial. It adds each denial to denials, and returns errAllDenied if there is no other outcome.
func (c *call) tryCredentials(denials *denialSummary) (*http.Response, error) {
	for cred := range c.credentials(c.req.Context()) {
		// Without a challenge, sendAuthenticated has begun with an anonymous attempt.
		triedAlready := cred.isAnonymous() && !c.isChallenged()
		if cred.isBroken() || triedAlready {
			denials.noteCredential(cred)
			continue
		}
		resp, err := c.sendUnlessPasswordIsWrong(cred.auth)
		if err == nil && resp.StatusCode != http.StatusOK && denials.notFound {
			// The registry answered 404 and did not ask for a login. It may answer an unwanted
			// one with a status such as 400, which must not hide that 404.
			resp.Body.Close()
			continue
		}
		denied, isDenied := errors.AsType[*denial](err)
		if !isDenied {
			return resp, err
		}
		denials.add(denied)
		if denied.status != http.StatusNotFound {
			denials.noteCredential(cred)
			continue
		}
		if c.isChallenged() {
			break // The registry asked for a login and accepted this one, so its 404 is final.
		}
	}
	return nil, errAllDenied
}

// denialSummary gathers the denials of one call, for the error that is reported if no login works.
type denialSummary struct {
	notFound  bool     // whether the registry has answered 404
	forbidden bool     // whether it has answered 403
	failure   *Error   // that of the latest denial which had one
	notes     []string // what happened to each source of credentials
}

func (d *denialSummary) add(denied *denial) {
	switch denied.status {
	case http.StatusNotFound:
		d.notFound = true
	case http.StatusForbidden:
		d.forbidden = true
	}
	if denied.failure != nil {
		d.failure = denied.failure
	}
}

// noteCredential adds a note on why a credential did not work, unless the same note is there already.
func (d *denialSummary) noteCredential(cred credential) {
	var note string
	switch {
	case cred.isBroken():
		note = cred.source + " " + cred.problem
	case !cred.isAnonymous():
		note = "the login from " + cred.source + " was refused"
	case d.notFound:
		return // The error will say that the tag is missing, so anonymous access needs no note.
	case len(d.notes) == 0:
		note = "no credentials were found"
	default:
		note = "anonymous access was refused"
	}
	if !slices.Contains(d.notes, note) {
		d.notes = append(d.notes, note)
	}
}

// notesInParentheses returns " (note, note)", or "" if there are no notes.
func (d *denialSummary) notesInParentheses() string {
	if len(d.notes) == 0 {
		return ""
	}
	return " (" + strings.Join(d.notes, ", ") + ")"
}

// explainDenials returns the error for a call that every source of credentials has failed.
func (c *call) explainDenials(d denialSummary, pinged pingResult) *Error {
	if d.notFound {
		return c.host.notFound(c.req.URL.Path, d.notesInParentheses())
	}
	if d.failure != nil {
		return d.failure
	}
	name := c.host.Name
	failure := errorf(report.Unauthorized, "%s refused access: the repository may not exist or may need credentials%s", name, d.notesInParentheses()).
		fix("check its name, then run `docker login %s`, set DOCKER_AUTH_CONFIG, or include the workload's pull Secret", name)
	if pinged.blocked && !c.isChallenged() {
		failure = blockedByProxy(name)
	}
	// A 403 may apply only to HEAD, as with a firewall or a redirect to a URL that is signed for GET.
	failure.tryGet = d.forbidden
	return failure
}

// sendWithCredentials sends the request with the kind of Authorization header that suits the login
// and the challenge. For a Bearer challenge, it first trades the login for a token.
func (c *call) sendWithCredentials(auth authn.AuthConfig) (*http.Response, error) {
	switch {
	case auth.RegistryToken != "":
		return c.sendWithHeader("Bearer " + auth.RegistryToken)
	case isBearer(c.challenge):
		return c.sendWithToken(auth)
	}
	return c.sendWithHeader(basicAuth(auth.Username, auth.Password))
}

// basicAuth returns an Authorization header, or "" for an empty login.
func basicAuth(username, password string) string {
	if username == "" && password == "" {
		return ""
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))
}

// sendWithHeader sends the request with an Authorization header. If authorization is "", it sends none.
func (c *call) sendWithHeader(authorization string) (*http.Response, error) {
	return c.host.sendToRegistry(c.req, authorization, c.options)
}

// sendToRegistry sends req to the registry, with retries, and turns a 401, 403 or 404 into a denial.
func (h *host) sendToRegistry(req *http.Request, authorization string, options sendOptions) (*http.Response, error) {
	req = req.Clone(req.Context())
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
	}
	resp, err := h.sendWithRetries(req, options)
	if err != nil {
		return nil, err
	}
	challenge := challengeOf(resp)
	wasRedirectedAway := !sameOrigin(resp.Request.URL, req.URL)
	if wasRedirectedAway {
		if isBearer(challenge) {
			resp, err = h.followAnonymously(req, resp, challenge, options)
			if err != nil {
				return nil, err
			}
		}
		// Answering another server's challenge would hand it the registry's credentials.
		challenge = nil
	}
	if is401Or403(resp) || resp.StatusCode == http.StatusNotFound {
		return nil, &denial{status: resp.StatusCode, challenge: challenge, badLogin: is401Or403(resp)}
	}
	return resp, nil
}

// followAnonymously handles a host that only redirects to another registry, such as a project's
// vanity domain. refusal is the other registry's 401. followAnonymously gets an anonymous token for
// its challenge, and repeats req there. If that token is refused, it returns refusal.
func (h *host) followAnonymously(req *http.Request, refusal *http.Response, challenge *transport.Challenge, options sendOptions) (*http.Response, error) {
	scopes := strings.Fields(challenge.Parameters["scope"])
	token, err := h.requestToken(req.Context(), authn.AuthConfig{}, challenge, scopes, tokenSendOptions)
	if isRefused(err) {
		return refusal, nil
	}
	if err != nil {
		return nil, err
	}
	redirected := withURL(req, refusal.Request.URL)
	redirected.Header.Set("Authorization", "Bearer "+token)
	return h.sendWithRetries(redirected, options)
}

func is401Or403(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden
}
