package record

// This file reads the text of the annotation, which write.go describes.

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/problem"
)

// stored is the text of a record, and what it says.
type stored struct {
	text string
	header
	lines []line
	isV1  bool
}

// anyVersion matches the version of any record format, such as v1 or v12.
var anyVersion = regexp.MustCompile(`^v[0-9]+$`)

// decode parses the text of the annotation, and fails if any line is damaged.
func decode(text string) (stored, error) {
	first, rest, _ := strings.Cut(text, "\n")
	found, options, _ := strings.Cut(strings.TrimSpace(first), " ")
	s := stored{text: text, isV1: found == version1}
	var r lineReader
	switch {
	case found == version:
		r = &reader{stored: &s}
	case s.isV1:
		r = v1Reader{stored: &s}
	case anyVersion.MatchString(found):
		return stored{}, problem.Errorf("the record has format %s, and this berth reads up to %s", found, version).Fix("upgrade berth")
	default:
		return stored{}, damaged(1, errors.New("it is not a format version"))
	}
	if err := r.readHeader(options); err != nil {
		return stored{}, damaged(1, err)
	}
	if err := s.validate(); err != nil {
		return stored{}, damaged(1, err)
	}

	number := 1
	for text := range strings.Lines(rest) {
		number++
		if strings.TrimSpace(text) == "" {
			continue
		}
		if err := r.readLine(text); err != nil {
			return stored{}, damaged(number, err)
		}
	}
	if s.lines == nil {
		return stored{}, damaged(number+1, errors.New("it is missing")) // Apply never writes a record without an edit.
	}
	return s, nil
}

// A lineReader reads one version of the format into a stored.
type lineReader interface {
	readHeader(options string) error
	readLine(text string) error
}

// restoreRecord is the remedy for a record that berth cannot use.
const restoreRecord = "restore it from version control, or remove the annotation to keep berth's edits as your own"

func damaged(line int, cause error) error {
	return problem.Errorf("line %d of the record is damaged (%w)", line, cause).Fix(restoreRecord)
}

// reader is the lineReader of the present version.
type reader struct {
	*stored
	policy string
	// headings has the whole path of each heading that the next line may stand under.
	headings []string
}

func (r *reader) readHeader(options string) error {
	return eachClause(options, func(c *clause) {
		switch {
		case c.is(policyClause):
			r.policy = c.value
		case c.is(formerNameClause):
			r.former.Names = append(r.former.Names, c.value)
		case c.is(formerNamespaceClause):
			r.former.Namespaces = append(r.former.Namespaces, c.value)
		case c.is(annotationsClause):
			r.annotations = new(c.value)
		}
	})
}

func (r *reader) readLine(indented string) error {
	text := strings.TrimSpace(indented)
	if strings.HasPrefix(text, chartPinStart+" ") {
		return r.readChartPin(text)
	}
	spaces := strings.Index(indented, text)
	depth := spaces / len(indentation)
	if spaces%len(indentation) != 0 || depth > len(r.headings) {
		return errors.New("it is indented wrongly")
	}
	r.headings = r.headings[:depth]

	// A path has no space before its first quote.
	verb, rest, hasSpace := strings.Cut(text, " ")
	if !hasSpace || strings.Contains(verb, `"`) {
		r.headings = append(r.headings, r.pathOf(text))
		return nil
	}
	l, err := r.readEdit(verb, rest)
	if err != nil {
		return err
	}
	r.lines = append(r.lines, l)
	return nil
}

// pathOf returns the whole path of a field under the last heading.
func (r *reader) pathOf(field string) string {
	switch {
	case len(r.headings) == 0:
		return field
	case strings.HasPrefix(field, "["):
		return r.headings[len(r.headings)-1] + field
	default:
		return r.headings[len(r.headings)-1] + "." + field
	}
}

// readEdit reads a line from its noun on.
func (r *reader) readEdit(verb, text string) (line, error) {
	all := config.AllSettings()
	i := slices.IndexFunc(all, func(d config.Description) bool { return strings.HasPrefix(text, d.Noun) })
	if i < 0 {
		return line{}, errIncomplete
	}
	l := line{policy: r.policy, setting: all[i].Name}
	if !l.setVerb(verb) {
		return line{}, errIncomplete
	}

	field, hasChecksums := usualField(l.setting), false
	text = strings.TrimPrefix(text, all[i].Noun+clauseSeparator)
	err := eachClause(text, func(c *clause) {
		switch {
		case c.is(all[i].Noun):
			if l.setting == config.NodeSelector {
				field += "." + c.value
			}
		case c.is(checksumClause):
			hasChecksums = c.readChecksums(l.checksums()...)
		case c.is(fieldClause):
			field = c.value
		case c.is(policyClause):
			l.policy = c.value
		case l.setting == config.Images:
			l.image.read(c)
		default:
			l.read(c)
		}
	})
	if err != nil {
		return line{}, err
	}
	if !hasChecksums {
		return line{}, errIncomplete
	}
	l.path = r.pathOf(field)
	return l, l.finish()
}

func (l *line) read(c *clause) {
	switch {
	case c.is(wasClause):
		l.was = new(c.value)
	case c.is(nullClause):
		l.null = new(c.value)
	case c.is(createdClause):
		l.created = c.number()
	case c.is(accountClause):
		l.account = c.value
	}
}

func (l *imageLine) read(c *clause) {
	switch {
	case c.is(occurrenceClause):
		l.nth = c.number() - 1
	case c.is(copyOfClause):
		l.copyOf = c.value
	case c.is(forTagClause):
		l.forTag = c.value
	case c.is(nameWasClause):
		l.nameWas = new(c.value)
	case c.is(tagWasClause):
		l.tagWas = new(c.value)
	case c.is(digestWasClause):
		l.digestWas = new(c.value)
	case c.is(inMirrorClause):
		l.inMirror = c.value
	case c.is(platformClause):
		l.platform = c.value
	case c.is(updateClause):
		l.update = config.UpdatePolicy(c.value)
	case c.is(mirroredClause):
		was, owner, _ := strings.Cut(c.value, byPolicy)
		l.mirror = &Mirror{Owner: owner, Was: was}
	case c.is(sourceClause):
		l.renaming.Source = c.value
	case c.is(renamedClause):
		image, owner, _ := strings.Cut(c.value, byPolicy)
		l.renaming.Under = append(l.renaming.Under, Layer{Owner: owner, Image: image})
	}
}

func (r *reader) readChartPin(text string) error {
	pin, hasChecksums := ChartPin{adopted: sumOfText("")}, false
	err := eachClause(text, func(c *clause) {
		switch {
		case c.is(chartPinStart):
			pin.Image = c.value
		case c.is(platformClause):
			pin.Platform = c.value
		case c.is(adoptedClause):
			c.readChecksums(&pin.adopted)
		case c.is(checksumClause):
			hasChecksums = c.readChecksums(&pin.imageSum, &pin.digestSum)
		}
	})
	if err != nil {
		return err
	}
	if !hasChecksums || r.lines == nil {
		return errIncomplete
	}
	last := &r.lines[len(r.lines)-1]
	last.pins = append(last.pins, pin)
	return nil
}
