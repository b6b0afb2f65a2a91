package yamledit

// The renderer collects its output in one buffer, and hands that to a writer whenever it is full.
// So the output of a large stream need not be in memory all at once.

import "unsafe"

// chunkSize is how much output is collected before it is written.
const chunkSize = 64 << 10

// maxGrowth is how many times longer than its source an output is expected to be at most.
const maxGrowth = 3

// reserve makes room for so many more bytes in the buffer.
func (r *renderer) reserve(size int) {
	if cap(r.out)-len(r.out) < size {
		r.out = append(make([]byte, 0, len(r.out)+size), r.out...)
	}
}

// buffered returns the text in the buffer without copying it. The caller must not keep it, since
// the buffer is used again.
func (r *renderer) buffered() string { return unsafe.String(unsafe.SliceData(r.out), len(r.out)) }

// written returns how many bytes have been rendered in all.
func (r *renderer) written() int { return r.flushed + len(r.out) }

// endChunk writes the output up to the line that holds pos, if the buffer is full.
// pos follows a dash or starts a document, so all block scalars before it have ended.
func (r *renderer) endChunk(pos int) {
	if len(r.out) < r.chunkSize {
		return
	}
	r.copyTo(pos)
	total := r.written()
	r.repairBlocks()
	if r.strictJSON { // JSON may be all on one line, and has no block scalars, so any cut will do.
		r.flush(len(r.out))
	} else {
		r.flush(lineStart(r.buffered(), len(r.out)))
	}
	r.flushed = total - len(r.out)
}

// finish copies the rest of the source, and writes all that is left.
func (r *renderer) finish() {
	r.copyTo(len(r.src))
	r.repairBlocks()
	r.flush(len(r.out))
}

// flush writes the first n bytes of the buffer, and moves the rest to its start.
func (r *renderer) flush(n int) {
	if r.writeErr == nil {
		_, r.writeErr = r.writer.Write(r.out[:n])
	}
	r.out = append(r.out[:0], r.out[n:]...)
}

// A chunkList is a writer that keeps each write apart. Unlike one buffer, it never has to move its
// text in order to grow.
type chunkList []string

func (l *chunkList) Write(chunk []byte) (int, error) {
	*l = append(*l, string(chunk))
	return len(chunk), nil
}
