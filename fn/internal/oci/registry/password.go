package registry

// A failed login for each of hundreds of images could lock an account. So a password is checked
// once for all look-ups, in two steps:
//
//  1. It is tested as `docker login` tests it, without naming a repository.
//  2. If that fails, it is sent with one real request, since some passwords work only for a repository.
//
// A password that fails both steps is not sent again until hostLifetime has passed.

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/google/go-containerregistry/pkg/authn"
)

// passwordCheck is the result of checking a password. The zero value says that it has passed step 1.
type passwordCheck struct {
	// wrong says that the password must not be sent again.
	wrong bool
	// worksAnyway says that the password has failed step 1, but passed step 2.
	worksAnyway bool
}

// sendUnlessPasswordIsWrong sends the request with a login, after checking its password if no
// other call has done so. For a wrong password it sends nothing, and returns a denial.
func (c *call) sendUnlessPasswordIsWrong(auth authn.AuthConfig) (*http.Response, error) {
	if auth.Password == "" {
		return c.sendWithCredentials(auth)
	}

	// If this call runs step 2, the check sends the request, and its outcome is the one to return.
	var sentByCheck bool
	var checkOutcome outcome[*http.Response]
	check, err := computeOnce(c.req.Context(), &c.host.passwords, auth, hostLifetime, func() (*passwordCheck, error) {
		fails, outage := c.testLogin(auth)
		if !fails && outage == nil {
			return &passwordCheck{}, nil
		}
		resp, err := c.sendWithCredentials(auth) //nolint:bodyclose // It is returned below.
		sentByCheck = true
		checkOutcome = outcome[*http.Response]{value: resp, err: err}
		if outage != nil && err != nil {
			return nil, outage // Nothing is known yet, so the other images must not try the password.
		}
		return &passwordCheck{wrong: isRefused(err), worksAnyway: err == nil}, nil
	})
	switch {
	case sentByCheck:
		return checkOutcome.value, checkOutcome.err
	case err != nil:
		return nil, err
	case check.wrong:
		return nil, &denial{}
	}

	resp, err := c.sendWithCredentials(auth)
	if isRefused(err) && !check.worksAnyway {
		c.recheckPassword(auth, check)
	}
	return resp, err
}

// recheckPassword repeats step 1 for a password that passed it earlier, and caches the result. A
// refusal may mean that the password has been revoked, or only that one repository is closed to it.
func (c *call) recheckPassword(auth authn.AuthConfig, passed *passwordCheck) {
	forgetIfUnchanged(&c.host.passwords, auth, passed)
	_, _ = computeOnce(c.req.Context(), &c.host.passwords, auth, hostLifetime, func() (*passwordCheck, error) {
		fails, _ := c.testLogin(auth) // During an outage, the earlier pass stands.
		return &passwordCheck{wrong: fails}, nil
	})
}

// testLogin is step 1. It reports whether the server refuses the login, or returns the outage
// that keeps it from finding out.
func (c *call) testLogin(auth authn.AuthConfig) (fails bool, outage error) {
	err := c.loginWithoutRepository(auth)
	if failure, ok := errors.AsType[*Error](err); ok && failure.retryFor > 0 {
		return false, err
	}
	denied, ok := errors.AsType[*denial](err)
	return ok && denied.badLogin, nil
}

// loginWithoutRepository makes the request of `docker login`. That asks the token service for a
// token without scopes, or else sends GET /v2/ with Basic authentication.
func (c *call) loginWithoutRepository(auth authn.AuthConfig) error {
	if isBearer(c.challenge) {
		_, err := c.host.requestToken(c.req.Context(), auth, c.challenge, nil, tokenSendOptions)
		return err
	}
	ping := withURL(c.req, c.host.url(c.req.URL.Scheme, &url.URL{Path: "/v2/"}))
	ping.Method = http.MethodGet
	resp, err := c.host.sendToRegistry(ping, basicAuth(auth.Username, auth.Password), defaultSendOptions)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}
