package engine

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadAll(t *testing.T) {
	const limit = 200_000
	for _, size := range []int{0, 1, 32 << 10, 32<<10 + 1, limit, limit + 1} {
		text := strings.Repeat("0123456789", size)[:size]
		path := filepath.Join(t.TempDir(), "input")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		for _, in := range []io.Reader{file, iotest.HalfReader(strings.NewReader(text))} {
			if got, err := readAll(in, limit); err != nil || got != text[:min(size, limit)] {
				t.Errorf("%T of %d bytes: got %d, %v", in, size, len(got), err)
			}
		}
	}
	if _, err := readAll(iotest.TimeoutReader(strings.NewReader("a")), limit); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got %v, want the reader's error", err)
	}
}
