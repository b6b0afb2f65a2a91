package fieldpath

// This file lets an Editor work inside a string that holds YAML or JSON. The string is parsed
// once, its documents are edited like any tree, and Done writes them back into the string.

import (
	"slices"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// embeddedText is a string that the editor has looked into.
type embeddedText struct {
	at   *Path
	path string // at, as text
	// stream is nil if the string is not YAML or JSON.
	stream *yamledit.Stream
	// docs are the stream's documents, with the edits so far.
	docs []*yamledit.Node
}

// textAt returns the string at p, which it parses the first time.
func (e *Editor) textAt(p *Path) *embeddedText {
	path := p.String()
	for _, known := range e.texts {
		if known.path == path {
			return known
		}
	}
	text := &embeddedText{at: p, path: path}
	stream, err := yamledit.Parse(Text(e.get(p)))
	if err == nil {
		text.stream = stream
		text.docs = slices.Clone(stream.Docs())
	}
	e.texts = append(e.texts, text)
	return text
}

// writeTexts writes each string whose documents have changed. Inner strings go first, since
// writing one changes a document of the string around it.
func (e *Editor) writeTexts() error {
	for _, text := range slices.Backward(e.texts) {
		e.dropFocus()
		if text.stream == nil || slices.Equal(text.docs, text.stream.Docs()) {
			continue
		}
		rendered, err := text.stream.Render(text.docs)
		if err != nil {
			return problem.Errorf("writing the text in %s: %w", text.path, err)
		}
		e.Set(text.at, yamledit.String(string(rendered)))
	}
	return nil
}

// HasTexts reports whether the editor has looked into a string of YAML or JSON.
func (e *Editor) HasTexts() bool { return len(e.texts) > 0 }

// A DocumentEdit returns the value that a document in a string should have. It is given the
// document as it was parsed, and as it is now.
type DocumentEdit = func(parsed *Path, now *yamledit.Node) *yamledit.Node

// EditTexts edits each document in those strings. It calls newEdit once for each string, so that
// an edit can keep what it learns from one document for the next ones of the same string.
func (e *Editor) EditTexts(newEdit func() DocumentEdit) {
	e.dropFocus()
	for _, text := range e.texts {
		if text.stream == nil {
			continue
		}
		edit := newEdit()
		for i, parsed := range text.at.numbered(text.stream.Docs(), documentPath) {
			text.docs[i] = edit(parsed, text.docs[i])
		}
	}
}
