package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
)

// slowRegistry takes a second over each request, and knows one login.
type slowRegistry struct {
	registries
	requests atomic.Int32
}

func (r *slowRegistry) Resolve(ctx context.Context, lookups []engine.Lookup) []engine.Answer {
	if !sleep(ctx, time.Second) {
		return []engine.Answer{{Reason: report.Unreachable, Err: ctx.Err()}}
	}
	n := r.requests.Add(1)
	if l := lookups[0]; l.Repository == "private" && fmt.Sprintf("%s", l.Secrets) != "[right]" {
		return []engine.Answer{{Reason: report.Unauthorized, Err: errors.New("refused")}}
	}
	return []engine.Answer{{Digest: fmt.Sprint("answer ", n)}}
}

func (r *slowRegistry) Verify(ctx context.Context, check engine.SignatureCheck) []error {
	return []error{r.Resolve(ctx, []engine.Lookup{check.Lookup})[0].Err}
}

// logins is an API server with the content of each namespace's one Secret.
type logins struct {
	byNamespace map[string]string
	requests    atomic.Int32
}

func (l *logins) read(ctx context.Context, _, namespace, name string, object runtime.Object) error {
	l.requests.Add(1)
	if namespace == "hangs" {
		<-ctx.Done()
		return ctx.Err()
	}
	config, ok := l.byNamespace[namespace]
	if !ok {
		return apierrors.NewNotFound(corev1.Resource("secrets"), name)
	}
	*object.(*corev1.Secret) = corev1.Secret{Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: []byte(config)}}
	return nil
}

type cacheTest struct {
	*testing.T
	cache    *cache
	registry *slowRegistry
	api      *logins
}

// testCache runs a test on a clock of its own.
func testCache(t *testing.T, create func(registries) *cache, test func(cacheTest)) {
	synctest.Test(t, func(t *testing.T) {
		registry := &slowRegistry{}
		api := &logins{byNamespace: map[string]string{"a": "right", "b": "wrong", "c": "right"}}
		test(cacheTest{T: t, cache: create(registry), registry: registry, api: api})
	})
}

func (c cacheTest) want(namespace string, lookup engine.Lookup, want string) {
	c.Helper()
	lookup.SecretNames = []string{"login", "login"} // The engine repeats names.
	answer := c.cache.forObject(c.api, namespace, "").Resolve(c.Context(), []engine.Lookup{lookup})[0]
	if got := answer.Digest + string(answer.Reason); got != want {
		c.Errorf("%s gets %q for %+v, want %q", namespace, got, lookup, want)
	}
}

func TestADigestIsAtMostAMinuteOld(t *testing.T) {
	testCache(t, newWebhookCache, func(c cacheTest) {
		c.want("a", engine.Lookup{}, "answer 1")
		time.Sleep(58 * time.Second)
		c.want("a", engine.Lookup{}, "answer 1")
		if n := c.api.requests.Load(); n != 1 {
			c.Errorf("the Secret was read %d times", n)
		}
		time.Sleep(2 * time.Second)
		c.want("a", engine.Lookup{}, "answer 2")
		c.want("a", engine.Lookup{Fresh: true}, "answer 3")
		c.want("a", engine.Lookup{}, "answer 3")
		c.want("a", engine.Lookup{Platform: "linux/arm64"}, "answer 4")
	})
}

func TestAnAnswerServesOnlyItsOwnLogin(t *testing.T) {
	testCache(t, newWebhookCache, func(c cacheTest) {
		private := engine.Lookup{Repository: "private", SecretNames: []string{"login"}}
		c.want("a", private, "answer 1")
		c.want("c", private, "answer 1")
		c.want("b", private, "Unauthorized")
		c.want("none", private, "Unauthorized")
		for namespace, passes := range map[string]bool{"a": true, "b": false, "c": true, "none": false} {
			if err := c.cache.forObject(c.api, namespace, "").Verify(c.Context(), engine.SignatureCheck{Lookup: private})[0]; (err == nil) != passes {
				c.Errorf("%s verifies with %v", namespace, err)
			}
		}
		c.api.byNamespace["b"] = "right"
		c.want("b", private, "answer 1")
	})
}

func TestConcurrentRequestsShareALookupButNotADeadline(t *testing.T) {
	testCache(t, newWebhookCache, func(c cacheTest) {
		var group sync.WaitGroup
		for range 20 {
			group.Go(func() { c.want("a", engine.Lookup{}, "answer 1") })
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(c.Context(), time.Millisecond)
		defer cancel()
		if answer := c.cache.forObject(c.api, "a", "").Resolve(ctx, []engine.Lookup{{SecretNames: []string{"login"}}})[0]; answer.Reason != report.Unreachable {
			c.Errorf("a request that has no time gets %+v", answer)
		}
		group.Wait()
	})
}

func TestARequestDoesNotInheritAnothersTimeOut(t *testing.T) {
	testCache(t, newWebhookCache, func(c cacheTest) {
		ctx, cancel := context.WithTimeout(c.Context(), time.Millisecond)
		defer cancel()
		go c.cache.forObject(c.api, "a", "").Resolve(ctx, []engine.Lookup{{SecretNames: []string{"login"}}})
		synctest.Wait()
		c.want("a", engine.Lookup{}, "answer 1")
	})
}

func TestAPublicImageIsFoundWhileTheAPIServerHangs(t *testing.T) {
	testCache(t, newWebhookCache, func(c cacheTest) {
		ctx, cancel := context.WithTimeout(c.Context(), 7*time.Second)
		defer cancel()
		if answer := c.cache.forObject(c.api, "hangs", "default").Resolve(ctx, []engine.Lookup{{}})[0]; answer.Digest != "answer 1" {
			c.Errorf("got %+v", answer)
		}
	})
}

func TestAPassAsksOnceWhateverTheAnswer(t *testing.T) {
	testCache(t, newPassCache, func(c cacheTest) {
		for range 2 {
			c.want("a", engine.Lookup{Fresh: true}, "answer 1")
			c.want("b", engine.Lookup{Repository: "private", Fresh: true}, "Unauthorized")
			time.Sleep(time.Hour)
		}
		if n := c.registry.requests.Load(); n != 2 {
			c.Errorf("the registry got %d requests", n)
		}
	})
}
