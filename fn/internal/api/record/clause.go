package record

import (
	"errors"
	"strconv"
	"strings"
)

var (
	errUnknownClause = errors.New("it has a clause that this berth does not know")
	errBadValue      = errors.New("one of its values cannot be read")
)

// clause is the next clause of a line, while it is being read.
type clause struct {
	// rest is the text from the clause on. Once its keyword is known, it is the text after its value.
	rest  string
	value string
	err   error
}

// eachClause calls a function for each clause of a text. The function has to find its keyword with is.
func eachClause(text string, read func(*clause)) error {
	c := clause{rest: text}
	for c.rest != "" {
		c.err = errUnknownClause
		read(&c)
		if c.err != nil {
			return c.err
		}
	}
	return nil
}

// is reports whether the clause has a keyword. If so, it reads the value.
func (c *clause) is(keyword string) bool {
	text, hasKeyword := strings.CutPrefix(c.rest, keyword)
	if !hasKeyword || !strings.HasPrefix(text, " ") {
		return false
	}
	text = text[1:]
	c.err = nil
	if !strings.HasPrefix(text, `"`) {
		c.value, c.rest, _ = strings.Cut(text, clauseSeparator)
		return true
	}
	inQuotes, _ := strconv.QuotedPrefix(text) // Unquote fails too if this does.
	value, err := strconv.Unquote(inQuotes)
	if err != nil {
		c.err = errBadValue
	}
	c.value, c.rest = value, strings.TrimPrefix(text[len(inQuotes):], clauseSeparator)
	return true
}

func (c *clause) number() int {
	n, err := strconv.Atoi(c.value)
	if err != nil {
		c.err = errBadValue
	}
	return n
}

// readChecksums reports whether the value has a checksum for each field.
func (c *clause) readChecksums(fields ...*checksum) bool {
	texts := strings.Split(c.value, "-")
	ok := len(texts) == len(fields)
	for i := 0; ok && i < len(fields); i++ {
		*fields[i], ok = parseChecksum(texts[i])
	}
	if !ok {
		c.err = errBadValue
	}
	return ok
}
