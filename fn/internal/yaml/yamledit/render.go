package yamledit

import (
	"io"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/problem"
)

// Render returns the stream's bytes with its documents changed to docs, which
// has one for each of Docs. If all are Equal to those, no byte changes.
func (s *Stream) Render(docs []*Node) ([]byte, error) {
	if err := s.checkCount(docs); err != nil {
		return nil, err
	}
	chunks, err := s.renderChecked(docs)
	if err != nil {
		return nil, err
	}
	return s.charset.encode(chunks...), nil
}

// RenderTo is like Render, but writes to w, and so needs less memory. It writes
// nothing if rendering fails.
func (s *Stream) RenderTo(w io.Writer, docs []*Node) error {
	if err := s.checkCount(docs); err != nil {
		return err
	}
	isPlainUTF8 := s.charset == charset{}
	if isPlainUTF8 && !s.isUnchanged(docs) && !s.mayNeedCheck(docs) {
		// Rendering cannot fail, so each chunk can be written as soon as it is ready.
		r := newRenderer(s, w, chunkSize)
		r.renderAll(s.docs, docs, (*renderer).edit)
		return r.writeErr
	}

	chunks, err := s.renderChecked(docs)
	if err != nil {
		return err
	}
	if !isPlainUTF8 {
		_, err = w.Write(s.charset.encode(chunks...))
		return err
	}
	for _, chunk := range chunks {
		if _, err := io.WriteString(w, chunk); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stream) checkCount(docs []*Node) error {
	if len(docs) != len(s.docs) || slices.Contains(docs, nil) {
		return problem.Errorf("rendering needs each of the stream's %d documents", len(s.docs))
	}
	return nil
}

func (s *Stream) isUnchanged(docs []*Node) bool { return slices.EqualFunc(s.docs, docs, Equal) }

// renderChecked returns the changed text in chunks. It tries to keep all text that it can. If that
// involved rare syntax and the result reads back wrong, it encodes the changed documents afresh.
func (s *Stream) renderChecked(docs []*Node) ([]string, error) {
	if s.isUnchanged(docs) {
		return []string{s.src}, nil
	}
	chunks, needsCheck := s.renderChunks(docs, (*renderer).edit, chunkSize)
	if !needsCheck || readsAs(strings.Join(chunks, ""), docs) {
		return chunks, nil
	}
	chunks, _ = s.renderChunks(docs, (*renderer).rewrite, chunkSize)
	if readsAs(strings.Join(chunks, ""), docs) {
		return chunks, nil
	}
	return nil, problem.Errorf("the edited documents cannot be written in this stream's syntax")
}

// renderChunks renders the documents into memory, in chunks of about size bytes.
func (s *Stream) renderChunks(docs []*Node, render strategy, size int) (chunks []string, needsCheck bool) {
	var list chunkList
	r := newRenderer(s, &list, size)
	r.renderAll(s.docs, docs, render)
	return list, r.needsCheck
}
