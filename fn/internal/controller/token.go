package controller

// A token is the secret at the end of each webhook's path, as in /mutate/TOKEN. It shows that a
// request comes from the API server, which on a managed cluster has no client certificate.
// Without it, anybody who can reach the controller could have it use another namespace's pull
// Secrets. registrar.go writes the token into the MutatingWebhookConfiguration.

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// tokenLifetime is short because a token can leak: when the API server cannot reach a webhook, it
	// quotes the path in the error for its client. For the same reason each replica starts with a new token.
	tokenLifetime = 5 * time.Minute
	// tokenOverlap is how long a replaced token serves the API servers that still send it.
	tokenOverlap = 15 * time.Second
	// tokenDelay is how long a request waits for this replica to hear of a new token.
	tokenDelay = 2 * time.Second
	// tokenPollInterval is how often the request checks for that.
	tokenPollInterval = 10 * time.Millisecond
)

// tokenAtEnd matches a token at the end of a path or a URL, as in /mutate/abcdefghijklmnopqrstuvw234.
var tokenAtEnd = regexp.MustCompile(`/([a-z2-7]{26})$`)

// newToken returns 26 random characters of base32. rand.Text gives at least that many. They are in
// lower case, because Kubernetes allows no capitals in a webhook's path.
func newToken() string { return strings.ToLower(rand.Text()[:26]) }

// token returns the token that all the webhooks have. It returns "" if one has none or they differ.
func (l webhookList) token() string {
	common := ""
	for _, w := range l {
		match := tokenAtEnd.FindStringSubmatch(pathOf(w.ClientConfig))
		if match == nil {
			return ""
		}
		if common != "" && common != match[1] {
			return ""
		}
		common = match[1]
	}
	return common
}

// pathOf returns a webhook's path, or its whole URL if it has one. The API server ensures that a
// webhook has either a URL or a Service.
func pathOf(config registrationv1.WebhookClientConfig) string {
	switch {
	case config.URL != nil:
		return *config.URL
	case config.Service.Path != nil:
		return *config.Service.Path
	}
	return ""
}

// setToken changes each webhook in place, so that its path ends in the token.
func (l webhookList) setToken(token string) {
	for i := range l {
		path := mutatePath + "/" + token
		if l[i].Name == verifyWebhook {
			path = verifyPath + "/" + token
		}
		config := &l[i].ClientConfig
		if config.Service != nil {
			config.Service.Path = &path
			continue
		}
		address, _ := url.Parse(*config.URL) // The API server has validated it.
		address.Path = path
		config.URL = new(address.String())
	}
}

// tokenHash is the hash of a token. Hashes are compared instead of tokens, so that the time that a
// comparison takes tells nothing about the token.
type tokenHash = [sha256.Size]byte

// tokens holds the tokens that a replica accepts: the current one, and any that were replaced less
// than tokenOverlap ago. It is safe for concurrent use.
type tokens struct {
	mu      sync.Mutex
	current tokenHash
	// since is when the current one was first seen.
	since time.Time
	// replaced says when each earlier one stopped being current.
	replaced map[tokenHash]time.Time
}

// setCurrent makes a token the current one.
func (t *tokens) setCurrent(token string) {
	sum := sha256.Sum256([]byte(token))
	t.mu.Lock()
	defer t.mu.Unlock()
	if sum == t.current {
		return
	}
	if t.replaced == nil {
		t.replaced = map[tokenHash]time.Time{}
	}
	maps.DeleteFunc(t.replaced, func(_ tokenHash, at time.Time) bool { return time.Since(at) > tokenOverlap })
	t.replaced[t.current] = time.Now()
	t.current = sum
	t.since = time.Now()
}

func (t *tokens) isCurrentExpired() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.since) > tokenLifetime
}

func (t *tokens) accepts(token string) bool {
	sum := sha256.Sum256([]byte(token))
	t.mu.Lock()
	defer t.mu.Unlock()
	if sum == t.current {
		return true
	}
	replacedAt, wasCurrent := t.replaced[sum]
	return wasCurrent && time.Since(replacedAt) <= tokenOverlap
}

// require wraps a handler, so that it gets only the requests whose path has a valid token. Any other
// request gets a 404 without its body being read. It first waits for up to tokenDelay, because the
// API server may learn of a new token before this replica does.
func (t *tokens) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		accepted := func(context.Context) (bool, error) { return t.accepts(r.PathValue("token")), nil }
		const checkAtOnce = true
		if err := wait.PollUntilContextTimeout(r.Context(), tokenPollInterval, tokenDelay, checkAtOnce, accepted); err != nil {
			http.NotFound(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}
