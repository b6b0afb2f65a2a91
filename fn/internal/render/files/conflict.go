package files

import (
	"bytes"

	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/problem"
)

// Conflict is a file in which git has left the markers of a merge conflict:
//
//	<<<<<<< HEAD
//	the lines of our side
//	||||||| base
//	the lines that both started from, in the styles diff3 and zdiff3
//	=======
//	the lines of their side
//	>>>>>>> main
//
// Markers can stand in the middle of an entry, so a side can be read only as a whole file. Such a file
// also has those changes of the other side that git has merged. Which branch is ours depends on
// whether git merges or rebases, so no caller may prefer a side.
type Conflict struct {
	path string
	data []byte
	// line is that of the first marker.
	line         int
	ours, theirs []byte
	// endsInBase says that no marker follows the last |||||||, so that both sides lack the end of the file.
	endsInBase bool
}

// marker matches a line such as "<<<<<<< HEAD" or "=======", and captures its signs. The attribute
// conflict-marker-size can make git write more than seven.
var marker = memo.Regexp(`^\x{FEFF}?(<{7,}|\|{7,}|={7,}|>{7,})(?: .*)?\r?\n?$`)

// ReadConflict returns the conflict in a file, or nil if it has none or cannot be read.
func ReadConflict(path string) *Conflict {
	data, _ := readAll(path)
	return FindConflict(path, data)
}

// FindConflict returns the conflict in the content of a file, or nil.
func FindConflict(path string, data []byte) *Conflict {
	// Most files have no marker, and this search is much faster than the one by lines.
	if !bytes.Contains(data, []byte("<<<<<<<")) && !bytes.Contains(data, []byte(">>>>>>>")) {
		return nil
	}
	c := &Conflict{path: path, data: data}
	section, size, number := byte('>'), 0, 0
	for line := range bytes.Lines(data) {
		number++
		signs := marker().FindSubmatch(line)
		if signs != nil && size == 0 {
			c.line, size = number, len(signs[1])
		}
		// A base that is a merge itself can hold conflicts, whose markers are longer.
		if signs != nil && len(signs[1]) == size {
			section = signs[1][0]
			continue
		}
		if section == '<' || section == '>' {
			c.ours = append(c.ours, line...)
		}
		if section == '=' || section == '>' {
			c.theirs = append(c.theirs, line...)
		}
	}
	if size == 0 {
		return nil
	}
	c.endsInBase = section == '|'
	return c
}

// Sides returns the file as each side has it. Saving either replaces the file that has the markers.
// It reports false if one cannot be read.
func (c *Conflict) Sides() (ours, theirs *File, ok bool) {
	ours, theirs = c.side(c.ours), c.side(c.theirs)
	return ours, theirs, ours != nil && theirs != nil && !c.endsInBase
}

func (c *Conflict) side(text []byte) *File {
	f, err := parse(c.path, c.path, text)
	if err != nil {
		return nil
	}
	f.data = c.data
	return f
}

// AdmissionMark is the annotation of an admission policy that berth has written. Its value is the format's version.
const AdmissionMark = "berth.fn/admission"

// SideOfAdmission returns one side of a conflict in an admission policy of berth's, as if the file had only
// that. Such a file is written anew, so either side will do to read its folder. For any other file it
// returns nil. c may be nil.
func (c *Conflict) SideOfAdmission() *File {
	if c == nil {
		return nil
	}
	f, err := parse(c.path, c.path, c.ours)
	if err != nil || len(f.Resources) == 0 || !f.Resources[0].Annotations.Has(AdmissionMark) {
		return nil
	}
	return f
}

// Refusal returns the error for a conflict in a file that berth writes. isReadable says that
// `berth compile` can make sense of both sides.
func (c *Conflict) Refusal(isReadable bool) error {
	if isReadable {
		return c.failure(problem.Errorf("it has a merge conflict").Fix("run `berth compile`, which resolves it"))
	}
	return c.failure(problem.Errorf("it has a merge conflict, and berth cannot read both sides").Fix(TakeOneSide))
}

// TakeOneSide is the remedy for a conflict in one of berth's files that berth cannot resolve.
const TakeOneSide = "take the file from the branch that is deployed, as with `git checkout main -- FILE`, and run `berth compile`"

func (c *Conflict) failure(why *problem.Error) error {
	return failure(c.path, why.OnLine(c.line))
}
