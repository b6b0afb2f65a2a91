//go:build unix

package registry

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

func TestChildrenOfAHelperAreKilledWithIt(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	m, _ := withHelper(t, `{"credsStore":"test"}`, "sleep 60 >'"+pipe+"' & wait")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		// The pipe opens once the child has started, and ends when the child does.
		file, err := os.Open(pipe)
		cancel()
		if err == nil {
			_, err = io.ReadAll(file)
			_ = file.Close()
		}
		ended <- err
	}()
	wantError(t, m.client(t).Resolve(ctx, images(private(t, testregistry.NoTokens).Host(), 1))[0].Err, report.Unreachable, "interrupted")
	select {
	case err := <-ended:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(30 * time.Second):
		t.Error("the helper's child is still running")
	}
}
