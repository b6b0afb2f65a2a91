package record

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
)

// Set finds edits by their field, in constant time. Edits may be appended to, and an
// element may be replaced by an edit of the same field. It is not safe for concurrent use.
type Set struct {
	Edits []Edit
	// index is built by Find, once there are more than maxScanned edits.
	index *index
}

// maxScanned is the length up to which Find scans the edits. Most resources have only a few
// edits, and an index for each would cost more than it saves.
const maxScanned = 16

// index holds the position of the first edit of each field.
type index struct {
	positions map[fieldID]int
	// length is how many of the edits are in positions.
	length int
}

// fieldID is equal for two edits if SameField holds.
type fieldID struct {
	setting   config.Setting
	at, entry string
	offset    int
}

func (e Edit) fieldID() fieldID {
	return fieldID{setting: e.Setting, at: e.At.ID(), entry: e.EntryID(), offset: e.Word.Offset}
}

// Find returns the first edit of the same field as e, or nil. The result points into s.Edits.
func (s *Set) Find(e Edit) *Edit {
	if len(s.Edits) <= maxScanned {
		if i := slices.IndexFunc(s.Edits, e.SameField); i >= 0 {
			return &s.Edits[i]
		}
		return nil
	}
	s.updateIndex()
	if i, ok := s.index.positions[e.fieldID()]; ok {
		return &s.Edits[i]
	}
	return nil
}

// updateIndex adds the edits that have been appended since the last call.
func (s *Set) updateIndex() {
	if s.index == nil {
		s.index = &index{positions: make(map[fieldID]int, len(s.Edits))}
	}
	for i := s.index.length; i < len(s.Edits); i++ {
		id := s.Edits[i].fieldID()
		if _, known := s.index.positions[id]; !known {
			s.index.positions[id] = i
		}
	}
	s.index.length = len(s.Edits)
}
