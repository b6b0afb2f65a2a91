// Command bench measures berth as a whole process beside its baselines, and
// prints each figure with its target. docs/performance.md explains them.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testregistry"
)

const latency = 50 * time.Millisecond

type bench struct {
	dir    string
	runs   int
	missed int
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.IntVar(&b.runs, "runs", 5, "how many runs each median is taken of")
	flag.Parse()
	if err := b.run(); err != nil {
		log.Fatal(err)
	}
	if b.missed > 0 {
		log.Fatalf("\n%d targets missed", b.missed)
	}
}

func (b *bench) run() (err error) {
	if b.dir, err = os.MkdirTemp("", "berth-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	for _, pkg := range []string{".", "./tests/bench/bare", "./tests/bench/passthrough", "./tests/bench/serial"} {
		if err := harness.Build(pkg, b.dir+string(filepath.Separator)); err != nil {
			return err
		}
	}
	fmt.Printf("%s on %s/%s, %d cores, medians of %d runs\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.runs)
	for _, part := range []func() error{b.startUp, b.size, b.lookUps} {
		if err := part(); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) atMost(what string, got, limit float64) {
	verdict := "met"
	if got > limit {
		verdict = "MISSED"
		b.missed++
	}
	fmt.Printf("  %-46s %8.3g   at most %-6.3g %s\n", what, got, limit, verdict)
}

func show(what string, c cost) { fmt.Printf("  %-46s %v\n", what, c) }

func (b *bench) startUp() error {
	fmt.Println("\nOne Deployment, from a lock")
	list, err := b.file(input{host: "registry.example", deployments: 1, images: 2, locked: true}.writeList)
	if err != nil {
		return err
	}
	costs, err := b.measure(17*b.runs, process{program: "bare", stdin: list}, process{program: "berth", stdin: list})
	if err != nil {
		return err
	}
	bare, berth := costs[0].time.Seconds()*1000, costs[1].time.Seconds()*1000
	fmt.Printf("  %-46s %8.3g\n", "a bare Go program, ms", bare)
	b.atMost("berth, ms", berth, 3*bare+20)
	return nil
}

func (b *bench) size() error {
	fmt.Println("\n10,000 Deployments, from a lock")
	var lists []string
	for _, in := range []input{{deployments: 10_000}, {deployments: 1000}, {deployments: 100_000}, {deployments: 10_000, rules: 1000}} {
		in.host, in.images, in.locked = "registry.example", 200, true
		list, err := b.file(in.writeList)
		if err != nil {
			return err
		}
		lists = append(lists, list)
	}
	var renderErr error
	rendered, err := b.file(func(w io.Writer) { _, renderErr = b.once(process{program: "berth", stdin: lists[0]}, w) })
	if err := errors.Join(err, renderErr); err != nil {
		return err
	}
	warm := func(program, stdin string) process { return process{program, stdin, true} }
	costs, err := b.measure(b.runs, warm("passthrough", lists[0]), warm("berth", lists[0]), warm("berth", rendered),
		warm("berth", lists[1]), warm("berth", lists[2]), warm("berth", lists[3]))
	if err != nil {
		return err
	}
	for i, what := range []string{
		"an SDK function that changes nothing", "berth", "berth, on its own output",
		"berth, 1,000 Deployments", "berth, 100,000 Deployments", "berth, with 1,000 components and 1,000 rules",
	} {
		show(what, costs[i])
	}
	ratio := func(i, j int) float64 { return costs[i].time.Seconds() / costs[j].time.Seconds() }
	b.atMost("time, against the SDK function", ratio(1, 0), 1.0/3)
	b.atMost("memory, against the SDK function", costs[1].mib/costs[0].mib, 1.0/6)
	b.atMost("time of 10,000 against 1,000", ratio(1, 3), 12)
	b.atMost("time of 100,000 against 10,000", ratio(4, 1), 12)
	b.atMost("time with the components and rules, against none", ratio(5, 1), 2)
	return nil
}

func (b *bench) lookUps() error {
	for _, c := range []struct {
		name     string
		tokens   testregistry.TokenMode
		requests float64
	}{
		{"grants several scopes in a token", testregistry.MultiScope, 230},
		{"grants one scope in a token", testregistry.FirstScopeOnly, 420},
		{"rejects a request for several scopes", testregistry.RejectMultiScope, 420},
	} {
		fmt.Printf("\n1,000 Deployments, 200 repositories, %v a request, a registry that %s\n", latency, c.name)
		instant, _, err := b.against(testregistry.Options{Tokens: c.tokens}, "berth", b.runs)
		if err != nil {
			return err
		}
		options := testregistry.Options{Tokens: c.tokens, Latency: latency}
		berth, counts, err := b.against(options, "berth", b.runs)
		if err != nil {
			return err
		}
		if c.tokens == testregistry.MultiScope { // It asks for one scope at a time, so once is enough.
			serial, counts, err := b.against(options, "serial", 1)
			if err != nil {
				return err
			}
			fmt.Printf("  %-46s %v, %d requests\n", "a serial crane.Digest loop", serial, counts.Requests())
		}
		fmt.Printf("  %-46s %v, %d connections\n", "berth", berth, counts.Connections/b.runs)
		each := func(n int) float64 { return float64(n) / float64(b.runs) }
		b.atMost("round trips of waiting", float64(berth.time-instant.time)/float64(latency), 16)
		b.atMost("requests", each(counts.Requests()), c.requests)
		b.atMost("manifest GETs", each(counts.Get), 0)
		b.atMost("pings", each(counts.Ping), 1)
	}
	return nil
}

// against measures a program against a new registry, and returns the traffic of all runs.
func (b *bench) against(options testregistry.Options, program string, runs int) (cost, testregistry.Counts, error) {
	options.OnDemand = true
	registry, err := testregistry.Start(options)
	if err != nil {
		return cost{}, testregistry.Counts{}, err
	}
	defer registry.Close()
	in := input{host: registry.Host(), deployments: 1000, images: 200}
	write := in.writeList
	if program == "serial" {
		write = in.writeImages
	}
	stdin, err := b.file(write)
	if err != nil {
		return cost{}, testregistry.Counts{}, err
	}
	costs, err := b.measure(runs, process{program: program, stdin: stdin})
	if err != nil {
		return cost{}, testregistry.Counts{}, err
	}
	return costs[0], registry.Counts(), nil
}
