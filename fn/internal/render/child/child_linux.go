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

// run runs a command and polls its memory. It calls stop once that passes MaxMemory. If berth dies
// first, the kernel kills the command.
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
				stop(&LimitError{format: "makes helm use more than %d MiB of memory", bytes: MaxMemory})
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

// For helmCharts, kustomize's library starts helm by itself, and offers no way to limit that process.
// So berth gives kustomize its own executable in the place of helm. The new berth process sees from
// argv[0] that it stands in for helm, and runs the real helm through Output, which has the limits.

// asHelm is that argv[0]. It is the running executable, in a spelling that nobody else would start it by.
const asHelm = "/proc/self/../self/exe"

// Helm returns the program that kustomize is to run as helm.
func Helm() string {
	_, err := exec.LookPath("helm")
	if err != nil {
		return "helm" // kustomize reports that it is missing.
	}
	return asHelm
}

// The check is in init, because the executable may be another program that has berth as a library.
// Its main must not run.
func init() {
	if len(os.Args) > 0 && os.Args[0] == asHelm {
		os.Exit(standInForHelm(os.Args[1:]))
	}
}

// standInForHelm runs helm with the given arguments, and returns the status to exit with.
func standInForHelm(args []string) (status int) {
	parent := os.Getppid()
	err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
	// A parent that has died before that call would never send the signal.
	if err != nil || os.Getppid() != parent {
		return 1
	}
	stdout, stderr, err := Output(context.Background(), "helm", args, nil)
	_, isPastLimit := errors.AsType[*LimitError](err)
	if isPastLimit {
		return LimitStatus
	}
	_, _ = os.Stderr.Write(stderr)
	if _, hasRun := errors.AsType[*exec.ExitError](err); err != nil && !hasRun {
		fmt.Fprintln(os.Stderr, err) // helm did not start, and so has said nothing itself.
	}
	_, writeErr := os.Stdout.Write(stdout)
	if err != nil || writeErr != nil {
		return 1
	}
	return 0
}
