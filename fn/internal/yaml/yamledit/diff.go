package yamledit

import (
	"slices"
	"strings"
)

// maxEdits bounds the work of a diff. Past it, all that lies between the first
// and the last difference counts as changed.
const maxEdits = 2000

// A hunk says that the range old of one list became the range new of another.
type hunk struct {
	old, new extent
}

// diff returns the hunks that turn a into b. Swapping a and b only swaps each
// hunk's sides, so that undoing an edit touches exactly what the edit did.
func diff(a, b []string) []hunk {
	if slices.Compare(a, b) > 0 {
		hunks := diff(b, a)
		for i, h := range hunks {
			hunks[i] = hunk{old: h.new, new: h.old}
		}
		return hunks
	}
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	a, b = a[same:], b[same:]
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	hunks := shortestEdit(a, b)
	for i, h := range hunks {
		hunks[i] = hunk{old: extent{same + h.old.start, same + h.old.end}, new: extent{same + h.new.start, same + h.new.end}}
	}
	return hunks
}

// shortestEdit is Myers' algorithm, for lists whose first elements differ. An edit deletes an
// element of a or inserts one of b. It tries 1 edit, then 2, and so on. In it, x is a position
// in a and y one in b.
func shortestEdit(a, b []string) []hunk {
	if len(a)+len(b) == 0 {
		return nil
	}
	everything := []hunk{{old: extent{0, len(a)}, new: extent{0, len(b)}}}
	if len(a) == 0 || len(b) == 0 {
		return everything
	}
	reach := reachTable{{0}}
	for edits := 1; edits <= maxEdits; edits++ {
		reach = append(reach, make([]int32, edits+1))
		for deletions := range reach[edits] {
			var x int
			if reach.endsInDeletion(edits, deletions) {
				x = int(reach[edits-1][deletions-1]) + 1
			} else {
				x = int(reach[edits-1][deletions])
			}
			y := x + edits - 2*deletions
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x++
				y++
			}
			reach[edits][deletions] = int32(x)
			if x == len(a) && y == len(b) {
				return reach.hunks(edits, deletions)
			}
		}
	}
	return everything
}

// A reachTable holds at [edits][deletions] how far into the first list one can get with that many
// edits, of which that many are deletions.
type reachTable [][]int32

// endsInDeletion reports whether the last edit on the best way to a cell is a deletion.
func (t reachTable) endsInDeletion(edits, deletions int) bool {
	if deletions == edits {
		return true
	}
	return deletions > 0 && t[edits-1][deletions-1] >= t[edits-1][deletions]
}

// hunks walks back from a cell to the start, and joins the edits that touch each other.
func (t reachTable) hunks(edits, deletions int) []hunk {
	var hunks []hunk
	for ; edits > 0; edits-- {
		deleted, inserted := 0, 1
		if t.endsInDeletion(edits, deletions) {
			deleted, inserted = 1, 0
			deletions--
		}
		x := int(t[edits-1][deletions])
		y := x + edits - 1 - 2*deletions
		last := len(hunks) - 1
		if last >= 0 && hunks[last].old.start == x+deleted {
			hunks[last].old.start, hunks[last].new.start = x, y
		} else {
			hunks = append(hunks, hunk{old: extent{x, x + deleted}, new: extent{y, y + inserted}})
		}
	}
	slices.Reverse(hunks)
	return hunks
}

// diffText returns the byte ranges in which two texts differ, found line by line
// and then word by word.
func diffText(a, b string) []hunk {
	var hunks []hunk
	for _, lines := range diffParts(strings.SplitAfter(a, "\n"), strings.SplitAfter(b, "\n"), 0, 0) {
		from, to := a[lines.old.start:lines.old.end], b[lines.new.start:lines.new.end]
		hunks = append(hunks, diffParts(words(from), words(to), lines.old.start, lines.new.start)...)
	}
	return hunks
}

// diffParts is diff in bytes, for the parts of texts that begin at these offsets.
func diffParts(a, b []string, offsetA, offsetB int) []hunk {
	atA, atB := offsets(a, offsetA), offsets(b, offsetB)
	hunks := diff(a, b)
	for i, h := range hunks {
		hunks[i] = hunk{old: extent{atA[h.old.start], atA[h.old.end]}, new: extent{atB[h.new.start], atB[h.new.end]}}
	}
	return hunks
}

// offsets returns where each part starts, and then where the last one ends.
func offsets(parts []string, first int) []int {
	at := append(make([]int, 0, len(parts)+1), first)
	for i, part := range parts {
		at = append(at, at[i]+len(part))
	}
	return at
}

// words cuts s into runs of letters and digits, and single other bytes.
func words(s string) []string {
	var parts []string
	for s != "" {
		n := 1
		for n < len(s) && isWordByte(s[0]) && isWordByte(s[n]) {
			n++
		}
		parts = append(parts, s[:n])
		s = s[n:]
	}
	return parts
}
