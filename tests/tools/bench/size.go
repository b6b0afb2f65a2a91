package main

import (
	"errors"
	"fmt"
	"io"
)

// size measures large inputs and a large policy, with no registry.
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
	warm := func(program, stdin string) process { return process{program: program, stdin: stdin, warmUp: true} }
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
	b.atMost("memory, in MiB", costs[1].mib, 250)
	b.atMost("time of 10,000 against 1,000", ratio(1, 3), 12)
	b.atMost("time of 100,000 against 10,000", ratio(4, 1), 12)
	b.atMost("time with the components and rules, against none", ratio(5, 1), 2)
	return nil
}
