package gitops

import (
	"regexp"
	"slices"
	"strings"
)

// Remotes are the git URLs under which deployers know a repository.
type Remotes []string

// Contains reports whether a URL is one of the remotes, however it is spelled. For example,
// git@example.com:acme/fleet.git equals https://example.com/acme/fleet.
func (r Remotes) Contains(url string) bool {
	wanted := hostAndPath(url)
	return slices.ContainsFunc(r, func(remote string) bool { return hostAndPath(remote) == wanted })
}

// gitURL matches a URL such as ssh://git@example.com:22/acme/fleet.git or git@example.com:acme/fleet.
// Its groups are the host and the path.
var gitURL = regexp.MustCompile(`^(?:[a-z+]+://)?` + // the scheme
	`(?:[^/]*@)?` + // the user
	`([^/:]*)` + // the host
	`(?::\d+/|[:/])` + // a port, or the separator before the path
	`(.*?)` + // the path
	`(?:\.git)?/*$`)

// hostAndPath returns one spelling for all URLs of a repository, such as example.com/acme/fleet.
func hostAndPath(url string) string { return gitURL.ReplaceAllString(strings.ToLower(url), "$1/$2") }
