package imageref

import (
	"regexp"
	"strings"

	"berth.fn/berth/fn/internal/problem"
)

// Pattern matches images by repository or by repository:tag. A * stands for
// any characters, slashes too, and short names mean what they do in a manifest.
type Pattern struct {
	text string
	// globs holds what text can mean among normalised names. "*/app" has two
	// meanings, since the star may be a registry or a user on Docker Hub.
	globs []glob
}

// patternSyntax matches a pattern such as quay.io/team/*:v1.* or [::1]:5000/*. It allows brackets
// around an IPv6 address only, so that a character class is an error and not a rule that never
// matches.
var patternSyntax = regexp.MustCompile(`^(\[[0-9a-fA-F:*]+\])?[\w.:/*-]+$`)

// ParsePattern compiles a pattern that can match a valid image.
func ParsePattern(s string) (Pattern, error) {
	p, err := compile(s)
	if err != nil {
		return p, err
	}
	return p, p.CheckImage()
}

// CheckImage returns an error if the pattern is the literal text of an invalid
// image. That is a typo, unless it is meant to match a stand-in such as IMAGE_URL.
func (p Pattern) CheckImage() error {
	if p.text == "" || strings.Contains(p.text, "*") {
		return nil
	}
	if _, err := Parse(p.text); err != nil {
		return problem.Errorf("matches no valid image: %w", err)
	}
	return nil
}

func compile(s string) (Pattern, error) {
	switch {
	case strings.Contains(s, "@"):
		return Pattern{}, problem.Errorf("a pattern cannot hold an @").Fix("match the repository or repository:tag")
	case strings.Contains(s, "://"):
		return Pattern{}, problem.Errorf("a pattern has no scheme").Fix("start with the host")
	case !patternSyntax.MatchString(s):
		return Pattern{}, problem.Errorf("not an image pattern").Fix("write a repository or repository:tag, with * as the only wildcard")
	}
	return Pattern{text: s, globs: meaningsOf(s)}, nil
}

// meaningsOf returns the globs for the normalised names that a pattern stands for.
func meaningsOf(pattern string) []glob {
	// The first meaning is the one in a manifest, where team/* is docker.io/team/*.
	ref := Split(pattern)
	normalised := Ref{Name: ref.Repository(), Tag: ref.Tag}
	globs := []glob{newGlob(normalised.String())}

	first, rest, _ := strings.Cut(pattern, "/")
	if strings.Contains(first, "*") {
		// The star may also stand for a registry.
		return append(globs, newGlob(pattern))
	}
	if NormalizeHost(first) == dockerHub && strings.Contains(rest, "*") {
		// docker.io/* means all of Docker Hub, and not just docker.io/library/*.
		return append(globs, newGlob(dockerHub+"/"+rest))
	}
	return globs
}

// UnmarshalText implements encoding.TextUnmarshaler. It leaves CheckImage to the caller.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	*p, err = compile(string(text))
	return err
}

// String returns the pattern as it was written.
func (p Pattern) String() string { return p.text }

// Regexp returns a regular expression that matches the Tagged form of the images which the pattern matches.
func (p Pattern) Regexp() string {
	var meanings []string
	for _, g := range p.globs {
		parts := make([]string, len(g))
		for i, part := range g {
			parts[i] = regexp.QuoteMeta(part)
		}
		meanings = append(meanings, strings.Join(parts, ".*"))
	}
	return "^(?:" + strings.Join(meanings, "|") + ")(?::[^/]*)?$"
}

// Matches reports whether the pattern matches r.
func (p Pattern) Matches(r Ref) bool {
	return p.matches(r.Repository(), r.Tagged())
}

// matches is Matches for a caller that has Ref.Repository and Ref.Tagged already.
func (p Pattern) matches(repository, tagged string) bool {
	for _, g := range p.globs {
		if g.matches(repository) || g.matches(tagged) {
			return true
		}
	}
	return false
}
