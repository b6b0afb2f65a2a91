package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// cost is what a whole process took.
type cost struct {
	time time.Duration
	mib  float64
}

func (c cost) String() string {
	return fmt.Sprintf("%v, %.0f MiB", c.time.Round(100*time.Microsecond), c.mib)
}

// process is a program with a file for its standard input.
type process struct{ program, stdin string }

// measure runs the processes in turn, so that a busy moment hits all alike, and
// returns the medians of each.
func (b *bench) measure(runs int, processes ...process) ([]cost, error) {
	times, peaks := make([][]time.Duration, len(processes)), make([][]float64, len(processes))
	for range runs {
		for i, p := range processes {
			c, err := b.once(p)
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

// output is the file that holds what the last process printed.
func (b *bench) output() string { return filepath.Join(b.dir, "output") }

func (b *bench) once(p process) (cost, error) {
	stdin, err := os.Open(p.stdin)
	if err != nil {
		return cost{}, err
	}
	defer stdin.Close()
	stdout, err := os.Create(b.output())
	if err != nil {
		return cost{}, err
	}
	defer stdout.Close()

	var stderr bytes.Buffer
	cmd := exec.Command(filepath.Join(b.dir, p.program))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	cmd.Env = append(cmd.Environ(), "DOCKER_CONFIG="+b.dir)
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%.2000s", p.program, err, stderr.String())
	}
	return cost{time: time.Since(start), mib: peakMiB(cmd.ProcessState)}, nil
}
