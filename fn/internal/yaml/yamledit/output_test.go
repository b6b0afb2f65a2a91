package yamledit

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

// longList returns a stream of several chunks, and its document with each element edited.
func longList(t *testing.T) (*Stream, []*Node) {
	t.Helper()
	const element = "- name: app\n"
	s := mustParse(t, strings.Repeat(element, 3*chunkSize/len(element)))
	list := s.Docs()[0]
	items := slices.Clone(list.Items())
	for i, item := range items {
		items[i] = item.With("note", twoLines)
	}
	return s, []*Node{list.WithItems(items)}
}

func TestRenderToWritesInChunks(t *testing.T) {
	s, docs := longList(t)
	if s.mayNeedCheck(docs) {
		t.Error("a list in common YAML is held in memory for a check")
	}
	var chunks chunkList
	if err := s.RenderTo(&chunks, docs); err != nil {
		t.Fatal(err)
	}
	for _, chunk := range chunks {
		if len(chunk) > 2*chunkSize {
			t.Errorf("a chunk has %d bytes", len(chunk))
		}
	}
	if !readsAs(strings.Join(chunks, ""), docs) {
		t.Error("the chunks do not give the edited list")
	}
}

func TestAnEmptyNullInFlowStyleIsReadBack(t *testing.T) {
	s := mustParse(t, "spec: {a: 1, b: 2}\n")
	doc := s.Docs()[0]
	docs := []*Node{doc.With("spec", doc.Get("spec").With("a", NullAs("")))}
	_, needsCheck := s.renderChunks(docs, (*renderer).edit, chunkSize)
	if !needsCheck || !s.mayNeedCheck(docs) {
		t.Errorf("needsCheck is %t, and mayNeedCheck says %t", needsCheck, s.mayNeedCheck(docs))
	}
}

// A failOnce is a writer whose first write fails.
type failOnce struct{ writes int }

func (w *failOnce) Write(chunk []byte) (int, error) {
	w.writes++
	if w.writes == 1 {
		return 0, io.ErrClosedPipe
	}
	return len(chunk), nil
}

func TestRenderToStopsWritingAfterAnError(t *testing.T) {
	s, docs := longList(t)
	var w failOnce
	err := s.RenderTo(&w, docs)
	if !errors.Is(err, io.ErrClosedPipe) || w.writes != 1 {
		t.Errorf("got %v after %d writes", err, w.writes)
	}
}
