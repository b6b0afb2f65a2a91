package imageref

import "strings"

// Glob reports whether s matches a pattern in which * stands for any characters.
func Glob(pattern, s string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == s
	}
	const usualParts = 4 // With a constant capacity, the slice needs no allocation.
	parts := make(glob, 0, usualParts)
	for part := range strings.SplitSeq(pattern, "*") {
		parts = append(parts, part)
	}
	return parts.matches(s)
}

// glob is a pattern that has been split at its stars. That of "*/app:v*" is "", "/app:v" and "".
type glob []string

func newGlob(pattern string) glob { return strings.Split(pattern, "*") }

// matches reports whether s starts with the first part, ends with the last, and has the others in
// between, in their order.
func (g glob) matches(s string) bool {
	if len(g) == 1 {
		return s == g[0]
	}
	first, last := g[0], g[len(g)-1]
	rest, ok := strings.CutPrefix(s, first)
	if !ok {
		return false
	}
	for _, part := range g[1 : len(g)-1] {
		_, rest, ok = strings.Cut(rest, part)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, last)
}
