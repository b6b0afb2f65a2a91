package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"berth.fn/berth/tests/harness"
)

// cost is what a whole process took.
type cost struct {
	time time.Duration
	mib  float64
}

func (c cost) String() string {
	return fmt.Sprintf("%v, %.0f MiB", c.time.Round(100*time.Microsecond), c.mib)
}

// process is a program in the benchmark's folder, or one with an absolute path. It
// may have a file for its standard input, a folder to run in, and arguments.
type process struct {
	program, stdin, dir string
	args                []string
	// warmUp has it run twice, of which the second run counts. A virtual machine
	// hands idle memory back to its host, and getting that again costs several
	// times what a page fault does. Only the runs that need most would pay for it.
	warmUp bool
	// keepCache gives it the cache folder as the process before has left it. Otherwise that is empty.
	keepCache bool
}

// measure runs the processes in turn, so that a busy moment hits all alike, and
// returns the medians of each.
func (b *bench) measure(runs int, processes ...process) ([]cost, error) {
	times, peaks := make([][]time.Duration, len(processes)), make([][]float64, len(processes))
	for range runs {
		for i, p := range processes {
			c, err := b.once(p, io.Discard)
			if err == nil && p.warmUp {
				c, err = b.once(p, io.Discard)
			}
			if err != nil {
				return nil, err
			}
			times[i], peaks[i] = append(times[i], c.time), append(peaks[i], c.mib)
			if c.mib > 1024 {
				time.Sleep(3 * time.Second) // Or the next process pays for the reclaiming of that memory.
			}
		}
	}
	costs := make([]cost, len(processes))
	for i := range costs {
		slices.Sort(times[i])
		slices.Sort(peaks[i])
		costs[i] = cost{time: times[i][runs/2], mib: peaks[i][runs/2]}
	}
	return costs, nil
}

// once connects the process by pipes, as kustomize and kpt do. Files would add
// the cost of the kernel's page cache, which is out of proportion for large ones.
func (b *bench) once(p process, stdout io.Writer) (cost, error) {
	stdin, err := os.Open(cmp.Or(p.stdin, os.DevNull))
	if err != nil {
		return cost{}, err
	}
	defer stdin.Close()

	cache := filepath.Join(b.dir, "cache")
	if !p.keepCache {
		if err := os.RemoveAll(cache); err != nil {
			return cost{}, err
		}
	}

	var stderr bytes.Buffer
	if !filepath.IsAbs(p.program) {
		p.program = filepath.Join(b.dir, p.program)
	}
	cmd := exec.Command(p.program, p.args...)
	cmd.Dir = p.dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bufio.NewReader(stdin), stdout, &stderr
	cmd.Env = append(cmd.Environ(), "DOCKER_CONFIG="+b.dir)
	cmd.Env = append(cmd.Env, harness.CacheEnv(cache)...)
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%.2000s", p.program, err, stderr.String())
	}
	return cost{time: time.Since(start), mib: peakMiB(cmd.ProcessState)}, nil
}
