//go:build unix

package scripts

import (
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// terminal runs berth with a terminal of 80 columns as its standard error, and checks its exit status.
// What the terminal shows becomes the script's stderr.
func terminal(ts *testscript.TestScript, args []string) {
	screen, device, err := pty.Open()
	ts.Check(err)
	defer screen.Close()
	ts.Check(pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 80}))

	cmd := exec.Command("sh", append([]string{"-c", `exec berth "$@"`, "sh"}, args[1:]...)...)
	cmd.Dir, cmd.Stderr = ts.MkAbs("."), device
	for _, name := range []string{"PATH", "HOME", "HTTP_PROXY", "HTTPS_PROXY", "NO_COLOR", "TERM"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	ts.Check(cmd.Start())
	ts.Check(device.Close())
	shown, _ := io.ReadAll(screen) // Linux ends a terminal with an error, and not with the end of a file.
	_ = cmd.Wait()                 // The status is checked below.

	// A slow run shows its progress first, and clears that line.
	text := string(shown)
	const clearLine = "\r\x1b[K"
	if i := strings.LastIndex(text, clearLine); i >= 0 {
		text = text[i+len(clearLine):]
	}
	_, err = io.WriteString(ts.Stderr(), strings.ReplaceAll(text, "\r\n", "\n"))
	ts.Check(err)
	if got := strconv.Itoa(cmd.ProcessState.ExitCode()); got != args[0] {
		ts.Fatalf("exit status %s, want %s", got, args[0])
	}
}
