// Command bench measures berth as a whole process beside its baselines, and
// prints each figure with its target. docs/contributing/benchmark.md explains them.
//
// Its arguments name the sections to run. Without any it runs all.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"berth.fn/berth/tests/harness"
)

// A section is a group of measurements. Each has a file of its own name.
type section struct {
	name string
	run  func(*bench) error
}

var sections = []section{
	{"startup", (*bench).startUp},
	{"size", (*bench).size},
	{"growth", (*bench).growth},
	{"lookups", (*bench).lookUps},
	{"repository", (*bench).repository},
	{"overlays", (*bench).overlays},
	{"applications", (*bench).applications},
	{"charts", (*bench).charts},
	{"admission", (*bench).admission},
	{"audit", (*bench).audit},
	{"controller", (*bench).controller},
}

// choose returns the named sections, or all if there are no names.
func choose(names []string) ([]section, error) {
	var known []string
	for _, s := range sections {
		known = append(known, s.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no section %q: choose from %v", name, known)
		}
	}
	return slices.DeleteFunc(slices.Clone(sections), func(s section) bool {
		return len(names) > 0 && !slices.Contains(names, s.name)
	}), nil
}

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
	if err := b.run(flag.Args()); err != nil {
		log.Fatal(err)
	}
	if b.missed > 0 {
		log.Fatalf("\n%d targets missed", b.missed)
	}
}

func (b *bench) run(names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "berth-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	for _, pkg := range []string{".", "./tests/tools/bench/bare", "./tests/tools/bench/passthrough", "./tests/tools/bench/serial"} {
		if err := harness.Build(pkg, b.dir+string(filepath.Separator)); err != nil {
			return err
		}
	}
	fmt.Printf("%s on %s/%s, %d cores, medians of %d runs\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.runs)
	for _, s := range chosen {
		if err := s.run(b); err != nil {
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
