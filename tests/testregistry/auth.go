package testregistry

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const tokenPath = "/token"

// TokenMode says how the token service treats a request for several scopes.
type TokenMode int

// The token modes.
const (
	NoTokens         TokenMode = iota // there is no token service
	MultiScope                        // it grants them all
	FirstScopeOnly                    // it grants the first and ignores the rest
	RejectMultiScope                  // it answers 400
)

// grant is what a token allows.
type grant struct {
	repos   []string
	expires time.Time
}

// ExpireTokens makes every token issued so far invalid.
func (r *Registry) ExpireTokens() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.grants)
}

func (r *Registry) issueToken(w http.ResponseWriter, req *http.Request) {
	if !r.loggedIn(req) {
		refuse(w, http.StatusUnauthorized, "UNAUTHORIZED")
		return
	}
	scopes := strings.Fields(strings.Join(req.URL.Query()["scope"], " "))
	if len(scopes) > 1 && r.opts.Tokens == RejectMultiScope {
		refuse(w, http.StatusBadRequest, "UNSUPPORTED")
		return
	}
	if len(scopes) > 1 && r.opts.Tokens == FirstScopeOnly {
		scopes = scopes[:1]
	}

	lifetime := cmp.Or(r.opts.TokenLifetime, 5*time.Minute)
	g := grant{expires: time.Now().Add(lifetime)}
	for _, scope := range scopes {
		repo, _, _ := strings.Cut(strings.TrimPrefix(scope, "repository:"), ":")
		g.repos = append(g.repos, repo)
	}
	token := rand.Text()
	r.mu.Lock()
	r.grants[token] = g
	r.mu.Unlock()

	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"token":%q,"expires_in":%d}`, token, lifetime/time.Second)
}

// authorize reports whether req may use repo, which is empty for a ping. If
// not, it has sent the challenge.
func (r *Registry) authorize(w http.ResponseWriter, req *http.Request, repo string) bool {
	challenge := `Basic realm="testregistry"`
	if r.opts.Tokens == NoTokens {
		if r.loggedIn(req) {
			return true
		}
	} else {
		r.mu.Lock()
		g := r.grants[strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")]
		r.mu.Unlock()
		if time.Now().Before(g.expires) && (repo == "" || slices.Contains(g.repos, repo)) {
			return true
		}
		scheme := "http"
		if req.TLS != nil {
			scheme = "https"
		}
		challenge = fmt.Sprintf(`Bearer realm="%s://%s%s",service="testregistry"`, scheme, req.Host, tokenPath)
		if repo != "" {
			challenge += fmt.Sprintf(`,scope="repository:%s:pull"`, repo)
		}
	}
	w.Header().Set("WWW-Authenticate", challenge)
	refuse(w, http.StatusUnauthorized, "UNAUTHORIZED")
	return false
}

func (r *Registry) loggedIn(req *http.Request) bool {
	username, password, _ := req.BasicAuth()
	return r.opts.Username == "" || username == r.opts.Username && password == r.opts.Password
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"errors":[{"code":%q}]}`, code)
}
