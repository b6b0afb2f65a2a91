package imageref

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
)

// Word is a run of the characters that references are made of.
type Word struct {
	Text string
	// Offset is where Text starts in the string that holds it, in bytes.
	Offset int
}

// End returns the offset that follows the word.
func (w Word) End() int { return w.Offset + len(w.Text) }

var wordBytes = func() (set [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:/@" {
		set[c] = true
	}
	return set
}()

var ipv6Host = regexp.MustCompile(`^\[[0-9a-fA-F]*:[0-9a-fA-F:]+\](:[0-9]+)?/`)

// Words yields the words of s. It passes over those that are only a piece of
// something longer: a template, a wildcard or a word of another alphabet.
func Words(s string) iter.Seq[Word] {
	return func(yield func(Word) bool) {
		for end := 0; end < len(s); end++ {
			start := end
			if s[start] == '\\' {
				end++ // The n of a \n in JSON text starts no word.
				continue
			}
			if s[start] == '[' {
				const longestHost = 64
				end += len(ipv6Host.FindString(s[start:min(start+longestHost, len(s))]))
			}
			for end < len(s) && wordBytes[s[end]] {
				end++
			}
			if end == start {
				continue
			}
			whole := (start == 0 || !joins(s[start-1], ")}*$%+")) && (end == len(s) || !joins(s[end], "${<%*+"))
			if whole && !yield(Word{Text: s[start:end], Offset: start}) {
				return
			}
			end--
		}
	}
}

func joins(c byte, punctuation string) bool {
	return c >= 0x80 || strings.IndexByte(punctuation, c) >= 0
}

// Likeness says how sure it is, from its spelling alone, that a word is an
// image reference.
type Likeness int

// The degrees of likeness, ascending.
const (
	// Unlike words are no valid reference, or are clearly something else: a
	// number, a truth value, a host and port, the name of a picture.
	Unlike Likeness = iota
	// Possible words are valid references, as most plain words are: nginx.
	Possible
	// Likely words have a tag or a registry: nginx:1.27, quay.io/app.
	Likely
	// Certain words have a digest, or a registry and a version: quay.io/app:v1.
	Certain
)

var (
	notAName = regexp.MustCompile(`^([0-9.]+|true|false|yes|no|on|off|null|none|default|auto)$|\.(png|jpe?g|gif|svg|ico|webp|iso|img|qcow2|ya?ml|json|tar|tgz|gz)$`)
	version  = regexp.MustCompile(`[0-9]|^(latest|stable|main|master|edge|nightly|alpine|slim)$`)
	domain   = regexp.MustCompile(`^(localhost|[0-9.]+|\[.*\]|[a-z0-9.-]+\.[a-z]{2,})(:[0-9]+)?$|^[a-z0-9-]+:[0-9]+$`)
)

// Rate tells how much a word looks like an image reference.
func Rate(word string) Likeness {
	r, err := Parse(word)
	if err != nil || notAName.MatchString(r.Name) {
		return Unlike
	}
	first, _, hasPath := strings.Cut(r.Name, "/")
	registry := hasPath && domain.MatchString(first)
	switch {
	case strings.HasSuffix(first, "kubernetes.io"), first == "github.com":
		return Unlike // a label, a taint or source code
	case !hasPath && (r.Name == "sha256" || isPort(r.Tag) && strings.Contains(r.Name, ".")):
		return Unlike
	case r.Digest != "", registry && version.MatchString(r.Tag):
		return Certain
	case registry, r.Tag != "" && (hasPath || version.MatchString(r.Tag) && !isPort(r.Tag)):
		return Likely
	}
	return Possible
}

// isPort reports whether a tag is more probably the port of a host.
func isPort(tag string) bool {
	n, err := strconv.ParseUint(tag, 10, 16)
	return err == nil && (n == 80 || n == 443 || n >= 1000)
}
