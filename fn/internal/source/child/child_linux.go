package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Run runs a command within MaxMemory. The kernel kills it if berth dies first.
func Run(cmd *exec.Cmd) error {
	// The signal is sent when the thread that started the child ends, so that thread must stay.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err := cmd.Start()
	if err != nil {
		return err
	}
	limitMemory(cmd.Process.Pid)
	return cmd.Wait()
}

// limitMemory bounds the writable memory of a process, which is the caller for 0. A limit on
// its address space would not do, since Go reserves far more of that than it uses.
func limitMemory(pid int) {
	// This fails only if the process has ended, or has a lower limit already.
	_ = unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: MaxMemory, Max: MaxMemory}, nil)
}

// asHelm is the path of the running program, in a spelling that nobody else would start it by.
const asHelm = "/proc/self/../self/exe"

// Helm returns the program to name to a library that starts helm by itself, and offers no way
// to set the process up. That is berth, which takes on the bounds of Run and then becomes helm.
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
		fmt.Fprintln(os.Stderr, becomeHelm())
		os.Exit(1)
	}
}

// becomeHelm returns only if it fails.
func becomeHelm() error {
	parent := os.Getppid()
	program, err := exec.LookPath("helm")
	if err != nil {
		return err
	}
	err = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
	if err != nil {
		return err
	}
	if os.Getppid() != parent {
		return errors.New("berth has ended")
	}
	limitMemory(0)
	// Unlike Exec, a Cmd keeps only the last of two variables with one name.
	cmd := exec.Cmd{Env: Environ(os.Environ())}
	return syscall.Exec(program, append([]string{program}, os.Args[1:]...), cmd.Environ())
}
