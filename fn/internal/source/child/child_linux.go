package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// run calls stop if the command takes more than MaxMemory. The kernel kills it if berth dies first.
//
// RLIMIT_DATA would not do: it lets through one allocation of any size within address
// space that is reserved, which is how Go allocates.
func run(cmd *exec.Cmd, stop context.CancelCauseFunc) error {
	// The signal is sent when the thread that started the child ends, so that thread must stay.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err := cmd.Start()
	if err != nil {
		return err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	ticks := time.Tick(20 * time.Millisecond)
	for {
		select {
		case err := <-ended:
			return err
		case <-ticks:
			if allocated(cmd.Process.Pid) > MaxMemory {
				stop(&LimitError{"makes helm use more than %d MiB of memory", MaxMemory})
			}
		}
	}
}

// allocated returns the size of a process's writable memory, or 0 if it has ended. Go unmaps
// none of its heap, so no peak is missed between two calls.
func allocated(pid int) int64 {
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var size, resident, shared, text, library, data int64
	_, _ = fmt.Sscan(string(statm), &size, &resident, &shared, &text, &library, &data)
	return data * int64(os.Getpagesize())
}

// asHelm is the path of the running program, in a spelling that nobody else would start it by.
const asHelm = "/proc/self/../self/exe"

// Helm returns the program to name to a library that starts helm by itself, and offers no
// way to set the process up. That is berth again, which hands its arguments to Output.
func Helm() string {
	_, err := exec.LookPath("helm")
	if err != nil {
		return "helm" // The library reports that.
	}
	return asHelm
}

// Only init is sure to run before anything else in a program that has berth as a library.
func init() {
	if len(os.Args) > 0 && os.Args[0] == asHelm {
		os.Exit(standInForHelm(os.Args[1:]))
	}
}

func standInForHelm(args []string) (status int) {
	parent := os.Getppid()
	err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
	if err != nil || os.Getppid() != parent {
		return 1
	}
	stdout, stderr, err := Output(context.Background(), "helm", args, nil)
	_, isPastLimit := errors.AsType[*LimitError](err)
	if isPastLimit {
		return LimitStatus
	}
	_, _ = os.Stderr.Write(stderr)
	_, writeErr := os.Stdout.Write(stdout)
	if err != nil || writeErr != nil {
		return 1
	}
	return 0
}
