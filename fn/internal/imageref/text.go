package imageref

import (
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"
)

// This file splits text into the words that could be references. Of the line
//
//	run --image=nginx:1.27 ${PREFIX}app
//
// those are run, --image and nginx:1.27.

// Word is a run of the characters that references are made of.
type Word struct {
	Text string
	// Offset is where Text starts in the string that holds it, in bytes.
	Offset int
}

// End returns the offset that follows the word.
func (w Word) End() int { return w.Offset + len(w.Text) }

// isWordByte tells for each byte whether references are made of it.
var isWordByte = func() (set [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:/@" {
		set[c] = true
	}
	return set
}()

// shellDefault separates the name from the value in ${IMAGE:-nginx:1.27}.
const shellDefault = ":-"

// Words yields the words of s. It skips those that are only a piece of something
// longer, such as app in ${PREFIX}app or in app*, or next to a non-ASCII letter.
func Words(s string) iter.Seq[Word] {
	return func(yield func(Word) bool) {
		for start := 0; start < len(s); {
			end := endOfWord(s, start)
			if end == start {
				start += separatorLength(s[start:])
				continue
			}
			// A final dot more often ends a sentence than a tag.
			word := Word{Text: strings.TrimRight(s[start:end], "."), Offset: start}
			if word.Text != "" && standsAlone(s, start, end) && !yield(word) {
				return
			}
			start = end
		}
	}
}

// endOfWord returns the offset that follows the word at start, or start if no word begins there.
func endOfWord(s string, start int) int {
	end := start
	if s[start] == '[' {
		end += len(ipv6Prefix(s[start:]))
	}
	for end < len(s) && isWordByte[s[end]] && !strings.HasPrefix(s[end:], shellDefault) {
		end++
	}
	return end
}

// separatorLength returns the number of bytes to skip where s starts with no word.
func separatorLength(s string) int {
	if strings.HasPrefix(s, shellDefault) {
		return len(shellDefault)
	}
	if s[0] == '\\' {
		return len(`\n`) // The letter of an escape in JSON text starts no word.
	}
	return 1
}

// standsAlone reports whether the word s[start:end] is joined to nothing on either side, such as
// a variable, a wildcard, a format verb or a non-ASCII letter.
func standsAlone(s string, start, end int) bool {
	const joinsBefore, joinsAfter = ")}*$%+", "${<%*+"
	if start > 0 && joins(s[start-1], joinsBefore) {
		return false
	}
	return end == len(s) || !joins(s[end], joinsAfter)
}

func joins(c byte, punctuation string) bool {
	return c >= utf8.RuneSelf || strings.IndexByte(punctuation, c) >= 0
}

// ipv6Host matches a registry with an IPv6 address at the start of a reference: [::1]:5000/.
var ipv6Host = regexp.MustCompile(`^\[[0-9a-fA-F]*:[0-9a-fA-F:]+\](:[0-9]+)?/`)

// ipv6Prefix returns the [::1]:5000/ that s starts with, or "".
func ipv6Prefix(s string) string {
	// No address and port are longer, and s may be a whole file.
	const longest = 64
	return ipv6Host.FindString(s[:min(longest, len(s))])
}
