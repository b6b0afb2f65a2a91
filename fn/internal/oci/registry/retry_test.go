package registry

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

// These tests run in synctest bubbles: the durations are virtual, and exact.

func wantElapsed(t *testing.T, began time.Time, least, most time.Duration) {
	t.Helper()
	if elapsed := time.Since(began); elapsed < least || elapsed > most {
		t.Errorf("took %v, want %v to %v", elapsed, least, most)
	}
}

func withTimeout(t *testing.T, timeout time.Duration) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	return ctx
}

func answer(status int, retryAfter string) interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		http.Error(w, password, status)
	}
}

func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

func reset(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = conn.Close()
	}
}

// until applies a problem for the given time from now.
func until(d time.Duration, problem interceptor) interceptor {
	end := time.Now().Add(d)
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if time.Now().Before(end) {
			problem(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

func TestRetryAfterSlowsTheHost(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	for name, header := range map[string]http.Header{
		"seconds":               {"Retry-After": {"20"}},
		"date":                  {"Retry-After": {"Sat, 01 Jan 2000 00:00:20 GMT"}}, // a bubble starts at midnight
		"date by another clock": {"Retry-After": {"Mon, 01 Jan 1990 00:00:20 GMT"}, "Date": {"Mon, 01 Jan 1990 00:00:00 GMT"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				var limited atomic.Bool
				var after gauge
				c := simulate(t, map[string]http.Handler{"registry.test": on("/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					switch elapsed := time.Since(began); {
					case !limited.Swap(true):
						for key, values := range header {
							w.Header()[key] = values
						}
						w.WriteHeader(http.StatusTooManyRequests)
					case elapsed == 0:
						slow(next).ServeHTTP(w, r)
					case elapsed < 20*time.Second:
						t.Errorf("a request came %v into the pause", elapsed)
					default:
						after.wrap(slow(next)).ServeHTTP(w, r)
					}
				})(handler)})
				wantResolved(t, c.Resolve(withTimeout(t, time.Minute), images("registry.test", 200)))
				wantElapsed(t, began, 20*time.Second, 21*time.Second)
				if after.peak != 48/2 {
					t.Errorf("got %d requests in flight after the pause, want half the usual", after.peak)
				}
			})
		})
	}
}

func TestOutageIsSurvived(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Tokens: testregistry.MultiScope})
	for name, problem := range map[string]interceptor{
		"500":   answer(http.StatusInternalServerError, ""),
		"503":   answer(http.StatusServiceUnavailable, "1"),
		"429":   answer(http.StatusTooManyRequests, ""),
		"reset": reset,
	} {
		for _, path := range []string{"/v2/", "/token", "/manifests/"} {
			t.Run(name+path, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					began := time.Now()
					c := simulate(t, map[string]http.Handler{"registry.test": on(path, until(8*time.Second, problem))(handler)})
					wantResolved(t, c.Resolve(t.Context(), images("registry.test", 60)))
					wantElapsed(t, began, 8*time.Second, 12*time.Second)
				})
			})
		}
	}
}

func TestRestartIsSurvived(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		c := simulate(t, map[string]http.Handler{"registry.test": handler}, func(o *Options) {
			dial := o.Dial
			o.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
				if elapsed := time.Since(began); elapsed > 0 && elapsed < 9*time.Second {
					return nil, dialError(syscall.ECONNREFUSED)
				}
				return dial(ctx, network, address)
			}
		})
		wantResolved(t, c.Resolve(t.Context(), images("registry.test", 1)))
		c.Close()
		time.Sleep(time.Second)
		wantResolved(t, c.Resolve(t.Context(), images("registry.test", 60)))
		wantElapsed(t, began, 9*time.Second, 11*time.Second)
	})
}

func TestPauseDoesNotCountAsAnOutage(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		limited := on("/manifests/", until(time.Second, answer(http.StatusTooManyRequests, "20")))
		failing := on("/manifests/", until(25*time.Second, answer(http.StatusBadGateway, "")))
		c := simulate(t, map[string]http.Handler{"registry.test": limited(failing(handler))})
		wantResolved(t, c.Resolve(t.Context(), images("registry.test", 5)))
	})
}

func TestBrokenRepositoriesDoNotStarveTheOthers(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		const broken = 60
		requests := images("registry.test", 100)
		for i := range broken {
			requests[i].Reference = "broken"
		}
		began := time.Now()
		c := simulate(t, map[string]http.Handler{"registry.test": on("/manifests/broken", answer(http.StatusInternalServerError, ""))(handler)})
		results := c.Resolve(t.Context(), requests)
		wantSameError(t, results[:broken], report.Unreachable, "server error")
		wantResolved(t, results[broken:])
		wantElapsed(t, began, 10*time.Second, 25*time.Second)
	})
}

func TestBrokenRepositoriesCostOneWait(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		requests := images("registry.test", 80)
		for i := 0; i < len(requests); i += 2 {
			requests[i].Reference = "broken"
		}
		began := time.Now()
		c := simulate(t, map[string]http.Handler{"registry.test": on("/manifests/broken", answer(http.StatusInternalServerError, ""))(handler)}, withConcurrency(4))
		for i, result := range c.Resolve(withTimeout(t, time.Minute), requests) {
			if broken := i%2 == 0; (result.Err != nil) != broken {
				t.Errorf("image %d: got %q, %v", i, result.Digest, result.Err)
			}
		}
		wantElapsed(t, began, 10*time.Second, 20*time.Second)
	})
}

func TestLongerTimeoutAllowsSlowerReplies(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		cold := on("/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			select {
			case <-time.After(20 * time.Second):
				next.ServeHTTP(w, r)
			case <-r.Context().Done():
			}
		})(handler)
		c := simulate(t, map[string]http.Handler{"registry.test": cold}, func(o *Options) { o.Timeout = time.Minute })
		wantError(t, resolve(t, c, "registry.test/app", "v1").Err, report.Unreachable, "does not answer in time", "raise `timeout`")
		c = simulate(t, map[string]http.Handler{"registry.test": cold}, func(o *Options) { o.Timeout = 2 * time.Minute })
		wantResolved(t, c.Resolve(t.Context(), images("registry.test", 1)))
	})
}

func TestOneStallIsSurvived(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		c := simulate(t, map[string]http.Handler{"registry.test": on("/manifests/", until(time.Second, hang))(handler)})
		wantResolved(t, c.Resolve(t.Context(), images("registry.test", 60)))
	})
}

func TestBackoffIsJittered(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		requests, instants := 0, map[int64]bool{}
		c := simulate(t, map[string]http.Handler{"registry.test": on("/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			mu.Lock()
			defer mu.Unlock()
			requests++
			instants[time.Now().UnixNano()] = true
			w.WriteHeader(http.StatusBadGateway)
		})(handler)})
		c.Resolve(t.Context(), images("registry.test", 10))
		if requests > 10*15 || len(instants) < requests/2 {
			t.Errorf("got %d requests at %d instants", requests, len(instants))
		}
	})
}

func TestDeadHostCostsOneWait(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Tokens: testregistry.FirstScopeOnly})
	for name, tc := range map[string]struct {
		path    string
		problem interceptor
		most    time.Duration
		reason  report.Reason
		want    string
	}{
		"hangs at once":       {"/", hang, 15 * time.Second, report.Unreachable, "does not answer"},
		"hangs later":         {"/manifests/", hang, 33 * time.Second, report.Unreachable, "does not answer"},
		"token service hangs": {"/token", hang, 47 * time.Second, report.Unreachable, "the token service of dead.test"},
		"resets":              {"/manifests/", reset, 25 * time.Second, report.Unreachable, "--network"},
		"server error":        {"/manifests/", answer(http.StatusBadGateway, ""), 13 * time.Second, report.Unreachable, "server error"},
		"quota spent":         {"/manifests/", answer(http.StatusTooManyRequests, "21600"), time.Second, report.RateLimited, "try again later, or run `berth lock`"},
		"always limited":      {"/manifests/", answer(http.StatusTooManyRequests, ""), 25 * time.Second, report.RateLimited, "is limiting requests"},
		"maintenance":         {"/manifests/", answer(http.StatusServiceUnavailable, "90"), time.Second, report.Unreachable, "server error: raise `timeout`"},
		"pause past timeout":  {"/token", answer(http.StatusTooManyRequests, "90"), time.Second, report.RateLimited, "`timeout`"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				var prompt int
				c := simulate(t, map[string]http.Handler{"dead.test": on(tc.path, tc.problem)(handler), "live.test": handler}, func(o *Options) {
					o.Progress = func(done, _ int) {
						if time.Since(began) == 0 {
							prompt = done
						}
					}
				})
				got := c.Resolve(withTimeout(t, time.Minute), append(images("dead.test", 300), images("live.test", 10)...))
				wantSameError(t, got[:300], tc.reason, tc.want)
				wantResolved(t, got[300:])
				wantElapsed(t, began, 0, tc.most)
				if prompt < 10 {
					t.Errorf("only %d look-ups were not delayed, want the live host's 10", prompt)
				}
			})
		})
	}
}

func TestNoNetwork(t *testing.T) {
	for name, tc := range map[string]struct {
		err         error
		least, most time.Duration
	}{
		"only loopback": {syscall.ECONNREFUSED, 0, 2 * time.Second},
		"no route":      {syscall.ENETUNREACH, 0, 2 * time.Second},
		"no DNS":        {&net.DNSError{Err: "read udp 127.0.0.1:54321: refused", IsTemporary: true}, 0, 2 * time.Second},
		"no such host":  {&net.DNSError{IsNotFound: true}, 0, 2 * time.Second},
		"refused":       {syscall.ECONNREFUSED, 5 * time.Second, 7 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := simulate(t, nil, func(o *Options) {
					o.Dial = func(context.Context, string, string) (net.Conn, error) { return nil, dialError(tc.err) }
					o.isIsolated = func() bool { return name == "only loopback" }
				})
				began := time.Now()
				got := c.Resolve(t.Context(), images("registry.test", 100))
				wantSameError(t, got, report.Unreachable, "cannot connect to registry.test", "`--network`", "`berth lock`")
				wantElapsed(t, began, tc.least, tc.most+time.Second)
			})
		})
	}
}

func TestTimeoutEndsEverything(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		c := simulate(t, map[string]http.Handler{
			"hanging.test": on("/manifests/", hang)(handler),
			"failing.test": on("/manifests/", answer(http.StatusBadGateway, ""))(handler),
		})
		began := time.Now()
		reqs := append(images("hanging.test", 60), images("failing.test", 60)...)
		got := c.Resolve(withTimeout(t, 3*time.Second), append(reqs, images("refusing.test", 60)...))
		wantElapsed(t, began, 3*time.Second, 3*time.Second)
		wantSameError(t, got[:60], report.Unreachable, "`timeout`", "`--network`", "`berth lock`")
		wantSameError(t, got[60:120], report.Unreachable, "`timeout`", "server error")
		wantSameError(t, got[120:], report.Unreachable, "`timeout`", "refused", "`--network`", "`berth lock`")
	})
}

func TestCancelEndsAPause(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		c := simulate(t, map[string]http.Handler{"registry.test": on("/", until(time.Second, answer(http.StatusTooManyRequests, "30")))(handler)})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		time.AfterFunc(time.Second, cancel)
		wantSameError(t, c.Resolve(ctx, images("registry.test", 60)), report.Unreachable, "interrupted")
		wantElapsed(t, began, time.Second, time.Second)

		// The interruption is not remembered as the host's failure.
		wantResolved(t, c.Resolve(t.Context(), images("registry.test", 1)))
	})
}

func TestOneHangingImageFailsAlone(t *testing.T) {
	for _, mode := range tokenModes {
		handler := handlerOf(t, testregistry.Options{Tokens: mode, Username: username, Password: password})
		for _, concurrency := range []int{1, 2, 48} {
			synctest.Test(t, func(t *testing.T) {
				var first sync.Once
				var hanging string
				c := simulate(t, map[string]http.Handler{"registry.test": on("/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					if first.Do(func() { hanging = r.URL.Path }); r.URL.Path == hanging {
						hang(w, r, next)
						return
					}
					slow(next).ServeHTTP(w, r)
				})(handler)}, withConcurrency(concurrency), withEnv(map[string]string{"DOCKER_AUTH_CONFIG": login("registry.test", password)}))
				if n := resolved(c.Resolve(withTimeout(t, time.Minute), images("registry.test", 100))); n != 99 {
					t.Errorf("mode %v, concurrency %d: %d images were resolved, want 99", mode, concurrency, n)
				}
			})
		}
	}
}

func resolved(results []Result) (n int) {
	for _, result := range results {
		if result.Err == nil {
			n++
		}
	}
	return n
}

func TestOneRequestASecondIsUsedInFull(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Tokens: testregistry.MultiScope})
	for _, retryAfter := range []string{"", "1"} {
		for _, limited := range []string{"/manifests/", "/"} {
			synctest.Test(t, func(t *testing.T) {
				var mu sync.Mutex
				var last time.Time
				c := simulate(t, map[string]http.Handler{"registry.test": slow(on(limited, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					mu.Lock()
					defer mu.Unlock()
					if time.Since(last) < time.Second {
						answer(http.StatusTooManyRequests, retryAfter)(w, r, next)
						return
					}
					last = time.Now()
					next.ServeHTTP(w, r)
				})(handler))})
				results := c.Resolve(withTimeout(t, time.Minute), images("registry.test", 100))
				// Each second also has a round trip of 50 ms. The ping and five tokens may count against the limit.
				want := map[string]int{"/manifests/": 54, "/": 48}[limited]
				t.Logf("Retry-After %q on %s: %d images", retryAfter, limited, resolved(results))
				if n := resolved(results); n < want {
					t.Errorf("Retry-After %q on %s: %d images were resolved, want %d or more", retryAfter, limited, n, want)
				}
			})
		}
	}
}
