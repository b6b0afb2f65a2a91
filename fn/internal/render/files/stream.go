package files

import (
	"context"
	"io"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// ReadStream reads a stream, up to one byte more than the parser accepts. It returns when ctx ends,
// even if the other end never closes the stream. A read cannot be interrupted, so the goroutine then
// stays behind until the stream is closed.
func ReadStream(ctx context.Context, in io.Reader) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(in, yamledit.MaxInput+1))
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
