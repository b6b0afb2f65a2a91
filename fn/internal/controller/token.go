package controller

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
	// tokenLifetime is short, because the API server quotes the path to its client when
	// it cannot reach a webhook. For the same reason each replica starts with a new token.
	tokenLifetime = 5 * time.Minute
	// tokenOverlap is how long a replaced token serves the API servers that still send it.
	tokenOverlap = 15 * time.Second
	// tokenDelay is how long a request waits for this replica to hear of a new token.
	tokenDelay = 2 * time.Second
)

// A token is the secret at the end of each webhook's path. It shows that a request comes
// from the API server, which on a managed cluster has no client certificate.
var tokenAtEnd = regexp.MustCompile(`/([a-z2-7]{26})$`)

// newToken is in lower case, since Kubernetes allows no other in the path.
func newToken() string { return strings.ToLower(rand.Text()[:26]) }

// token returns the one that all the webhooks have, or "".
func (r registration) token() string {
	common := ""
	for _, w := range r {
		match := tokenAtEnd.FindStringSubmatch(pathOf(w.ClientConfig))
		if match == nil || common != "" && common != match[1] {
			return ""
		}
		common = match[1]
	}
	return common
}

func pathOf(config registrationv1.WebhookClientConfig) string {
	switch {
	case config.URL != nil:
		return *config.URL
	case config.Service.Path != nil:
		return *config.Service.Path
	}
	return ""
}

// setToken gives each webhook its path.
func (r registration) setToken(token string) {
	for i := range r {
		path, config := mutatePath+"/"+token, &r[i].ClientConfig
		if r[i].Name == verifyWebhook {
			path = verifyPath + "/" + token
		}
		if config.Service != nil {
			config.Service.Path = &path
			continue
		}
		address, _ := url.Parse(*config.URL) // The API server has validated it.
		address.Path = path
		config.URL = new(address.String())
	}
}

// tokens holds those that a replica accepts. It is safe for concurrent use.
type tokens struct {
	mu sync.Mutex
	// They are hashed, so that the time of a comparison gives nothing away.
	current  [sha256.Size]byte
	since    time.Time
	replaced map[[sha256.Size]byte]time.Time
}

// use makes a token the current one.
func (t *tokens) use(token string) {
	sum := sha256.Sum256([]byte(token))
	t.mu.Lock()
	defer t.mu.Unlock()
	if sum == t.current {
		return
	}
	if t.replaced == nil {
		t.replaced = map[[sha256.Size]byte]time.Time{}
	}
	maps.DeleteFunc(t.replaced, func(_ [sha256.Size]byte, at time.Time) bool { return time.Since(at) > tokenOverlap })
	t.replaced[t.current] = time.Now()
	t.current, t.since = sum, time.Now()
}

func (t *tokens) expired() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Since(t.since) > tokenLifetime
}

func (t *tokens) accepts(token string) bool {
	sum := sha256.Sum256([]byte(token))
	t.mu.Lock()
	defer t.mu.Unlock()
	return sum == t.current || time.Since(t.replaced[sum]) <= tokenOverlap
}

// require passes on the requests whose path has a valid token, and reads no others.
func (t *tokens) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		accepted := func(context.Context) (bool, error) { return t.accepts(r.PathValue("token")), nil }
		if wait.PollUntilContextTimeout(r.Context(), 10*time.Millisecond, tokenDelay, true, accepted) != nil {
			http.NotFound(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}
