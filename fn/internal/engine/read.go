package engine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"

	"berth.fn/berth/fn/internal/yamledit"
)

// Read reads a stream, but not far past what can be parsed, and not past the
// end of ctx, even if the other end never closes it.
func Read(ctx context.Context, in io.Reader) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = readAll(in, yamledit.MaxInput+1)
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// readAll reads up to limit bytes. It copies those of a file once and those of
// a pipe twice, where io.ReadAll and a conversion would do so three times.
func readAll(in io.Reader, limit int64) (string, error) {
	size := int64(32 << 10)
	if f, ok := in.(fs.File); ok {
		if info, err := f.Stat(); err == nil {
			size = max(size, info.Size()+1)
		}
	}
	var chunks []string
	for ; limit > 0; size = min(2*size, 1<<20) {
		size = min(size, limit)
		var chunk strings.Builder
		chunk.Grow(int(size))
		n, err := io.CopyN(&chunk, in, size)
		chunks, limit = append(chunks, chunk.String()), limit-n
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
	}
	return strings.Join(chunks, ""), nil
}
