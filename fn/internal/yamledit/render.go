package yamledit

import "slices"

type placedBlock struct {
	extent
	parent     int
	finalBreak bool
	text       string
}

// Render returns the stream's bytes with its documents changed to docs.
func (s *Stream) Render(docs []*Node) ([]byte, error) {
	if slices.EqualFunc(s.docs, docs, Equal) {
		return s.charset.encode(s.src), nil
	}
	return Encode(docs...), nil
}
