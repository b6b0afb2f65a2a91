package memo

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestMapComputesEachKeyOnce(t *testing.T) {
	var squares Map[int, int]
	var computed atomic.Int32
	var callers sync.WaitGroup
	for i := range 100 {
		callers.Go(func() {
			key := i % 5
			got := squares.Get(key, func() int {
				computed.Add(1)
				return key * key
			})
			if got != key*key {
				t.Errorf("Get(%d) = %d", key, got)
			}
		})
	}
	callers.Wait()
	if computed.Load() != 5 {
		t.Errorf("5 keys took %d computations", computed.Load())
	}
}

func TestMapAllowsAskingForOtherKeys(t *testing.T) {
	var numbers Map[int, int]
	var fibonacci func(int) int
	fibonacci = func(n int) int {
		if n < 2 {
			return n
		}
		return numbers.Get(n, func() int { return fibonacci(n-1) + fibonacci(n-2) })
	}
	if got := fibonacci(40); got != 102334155 {
		t.Errorf("got %d", got)
	}
}

func TestPanicLeavesNoValue(t *testing.T) {
	recovering := func(f func()) {
		defer func() { _ = recover() }()
		f()
	}
	var forever Map[string, int]
	recovering(func() { forever.Get("k", func() int { panic("failed") }) })
	if got := forever.Get("k", func() int { return 1 }); got != 1 {
		t.Errorf("Map gave %d", got)
	}
	var expiring Expiring[string, int]
	recovering(func() { expiring.Get(t.Context(), "k", func() (int, time.Duration) { panic("failed") }) })
	expect(t, &expiring, lasting(1, Forever), 1)
}

// lasting returns a computation that takes a second.
func lasting(value int, lifetime time.Duration) func() (int, time.Duration) {
	return func() (int, time.Duration) {
		time.Sleep(time.Second)
		return value, lifetime
	}
}

func expect(t *testing.T, m *Expiring[string, int], compute func() (int, time.Duration), want int) {
	t.Helper()
	if got, ok := m.Get(t.Context(), "k", compute); got != want || !ok {
		t.Errorf("Get = %d, %t; want %d", got, ok, want)
	}
}

func TestExpiringSharesAValueUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Expiring[string, int]
		if _, ok := m.Lookup(t.Context(), "k"); ok || m.Has("k") {
			t.Error("an empty cache has a value")
		}
		go expect(t, &m, lasting(1, time.Minute), 1)
		synctest.Wait()
		if !m.Has("k") {
			t.Error("Has misses a value that is being computed")
		}
		if got, _ := m.Lookup(t.Context(), "k"); got != 1 {
			t.Errorf("Lookup = %d", got)
		}
		time.Sleep(59 * time.Second)
		expect(t, &m, lasting(2, Forever), 1)
		time.Sleep(time.Second)
		expect(t, &m, lasting(3, Forever), 3)
		time.Sleep(1000 * time.Hour)
		expect(t, &m, lasting(4, Forever), 3)
	})
}

func TestExpiringDoesNotShareAValueWithoutALifetime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Expiring[string, int]
		go expect(t, &m, lasting(1, 0), 1)
		synctest.Wait()
		if got, ok := m.Get(t.Context(), "k", lasting(2, Forever)); ok || got != 0 {
			t.Errorf("a waiting caller got %d, %t", got, ok)
		}
		expect(t, &m, lasting(3, Forever), 3)
	})
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Expiring[string, int]
		go expect(t, &m, lasting(1, Forever), 1)
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, ok := m.Get(ctx, "k", lasting(2, Forever)); ok {
			t.Error("Get waited beyond its deadline")
		}
		expect(t, &m, lasting(3, Forever), 1)
	})
}

func TestForgetting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Expiring[string, int]
		go expect(t, &m, lasting(1, Forever), 1)
		synctest.Wait()
		m.Forget("k")
		expect(t, &m, lasting(2, Forever), 2)

		m.ForgetIf("k", func(value int) bool { return value == 1 })
		expect(t, &m, lasting(3, Forever), 2)
		m.ForgetIf("k", func(value int) bool { return value == 2 })
		go expect(t, &m, lasting(4, Forever), 4)
		synctest.Wait()
		m.ForgetIf("k", func(int) bool { return true })
		expect(t, &m, lasting(5, Forever), 4)
	})
}

func TestExpiredValuesAreDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Expiring[int, int]
		for key := range 1000 {
			m.Get(t.Context(), key, lasting(key, time.Second))
		}
		if len(m.entries) > 62 {
			t.Errorf("%d entries are held, but a minute adds only 60", len(m.entries))
		}
	})
}
