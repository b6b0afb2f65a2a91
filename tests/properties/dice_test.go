package properties

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"testing"
)

var (
	seeds = flag.Int("seeds", 40, "how many cases to generate for each property")
	first = flag.Int("first", 1, "the seed of the first case")
)

// dice make every choice of a generated case. A roll depends only on the seed
// and on its address, such as /2/0/5, so that changing one leaves the rest of
// the case alone. A case shrinks by having rolls come out zero, and generators
// put their simplest choice first.
type dice struct {
	seed   int
	zeroed map[string]bool

	scope string
	next  int
	// rolled holds the addresses of the rolls that were not zero.
	rolled []string
}

func (d *dice) address() string {
	d.next++
	return fmt.Sprint(d.scope, "/", d.next)
}

// roll returns a number below n.
func (d *dice) roll(n int) int {
	address, hash := d.address(), fnv.New64()
	hash.Write([]byte(address))
	value := rand.New(rand.NewPCG(uint64(d.seed), hash.Sum64())).IntN(n)
	if value == 0 || d.zeroed[address] {
		return 0
	}
	d.rolled = append(d.rolled, address)
	return value
}

// enter starts a scope of addresses, and returns the function that ends it.
func (d *dice) enter() (leave func()) {
	inner := d.address()
	scope, next := d.scope, d.next
	d.scope, d.next = inner, 0
	return func() { d.scope, d.next = scope, next }
}

// oneIn is true once in n times.
func (d *dice) oneIn(n int) bool { return d.roll(n) == n-1 }

func pick[T any](d *dice, choices ...T) T { return choices[d.roll(len(choices))] }

// several makes between least and most values.
func several[T any](d *dice, least, most int, build func(i int) T) []T {
	var values []T
	for i := range most {
		leave := d.enter()
		if d.oneIn(2) || len(values)+most-i <= least {
			values = append(values, build(len(values)))
		}
		leave()
	}
	return values
}

// forAll holds a property against generated cases, and reports the first that
// fails in the smallest form that it finds.
func forAll(t *testing.T, property func(*trial)) {
	dir := t.TempDir()
	for seed := *first; seed < *first+*seeds; seed++ {
		d := &dice{seed: seed, zeroed: map[string]bool{}}
		story := attempt(t, dir, d, property)
		if story == "" {
			continue
		}
		for tried := map[string]bool{}; ; {
			i := slices.IndexFunc(d.rolled, func(address string) bool { return !tried[address] })
			if i < 0 {
				t.Fatalf("-first %d -seeds 1 fails, and shrinks to:\n%s", seed, story)
			}
			address, simpler := d.rolled[i], &dice{seed: seed, zeroed: d.zeroed}
			tried[address], d.zeroed[address] = true, true
			if shorter := attempt(t, dir, simpler, property); shorter != "" {
				d, story = simpler, shorter
			} else {
				delete(d.zeroed, address)
			}
		}
	}
}
