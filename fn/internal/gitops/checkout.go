package gitops

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/problem"
)

// Checkout says which repository and branch the files at hand stand for.
type Checkout struct {
	// URLs are those under which deployers know the repository.
	URLs []string
	// IsStated says that the policy names the URLs. Otherwise they are git's remotes, which in a
	// fork are not those that the deployers use.
	IsStated bool
	// Branch is "" if the policy names none.
	Branch string
}

// HasURL reports whether a URL is one of the repository's, however it is spelled.
func (c Checkout) HasURL(url string) bool {
	return slices.ContainsFunc(c.URLs, func(own string) bool { return SameURL(own, url) })
}

// IsOther reports whether a URL is known to be that of another repository.
func (c Checkout) IsOther(url string) bool { return len(c.URLs) > 0 && !c.HasURL(url) }

// URL returns the first URL in a form that can be printed, since a remote's may hold a token.
func (c Checkout) URL() string {
	if len(c.URLs) == 0 {
		return "URL"
	}
	return "https://" + hostAndPath(c.URLs[0])
}

// IsAt reports whether the checkout stands for a branch, such as main or refs/heads/main.
func (c Checkout) IsAt(branch string) bool {
	branch = strings.TrimPrefix(branch, "refs/heads/")
	if c.Branch != "" {
		return branch == c.Branch
	}
	return branch == "main" || branch == "master" || branch == "HEAD"
}

// WhyOtherRevision says why the checkout does not stand for a revision as Argo CD names it, or returns nil
// if it does. No revision means HEAD, which is the default branch, and that is taken to be main or master.
func (c Checkout) WhyOtherRevision(revision string) *problem.Error {
	revision = cmp.Or(revision, "HEAD")
	isDefault := c.IsAt("main") || c.IsAt("master")
	if c.IsAt(revision) || revision == "HEAD" && isDefault {
		return nil
	}
	return problem.Errorf("it takes this repository at %q, and berth sees only the checkout", revision).
		Fix("follow the checkout's branch (spec.repository.branch), or run berth on that revision and excuse it in the policy's ignore")
}

// SameURL reports whether two URLs name one repository, as git@example.com:acme/fleet.git and
// https://example.com/acme/fleet do.
func SameURL(a, b string) bool { return hostAndPath(a) == hostAndPath(b) }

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
