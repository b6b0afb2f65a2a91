package config

import (
	"fmt"
	"regexp"
	"strings"

	"berth.fn/berth/fn/internal/api/strict"
)

// Repository says what a checkout cannot tell about itself and its clusters.
type Repository struct {
	// URLs are those under which deployers know the repository. With them, git's remotes are not
	// consulted, so that every clone gives the same result.
	URLs []string `json:"urls"`
	// Branch is the one that the checkout stands for. A source at any other ref is another
	// revision, which berth has not seen. By default main, master and HEAD all count.
	Branch string `json:"branch"`
	// LoadRestrictor does what the flag --load-restrictor does, for builds that Flux does not make.
	LoadRestrictor string `json:"loadRestrictor" jsonschema:"enum=LoadRestrictionsRootOnly,enum=LoadRestrictionsNone"`
	// Assume lists files, relative to this policy, of objects that the clusters have and the
	// repository lacks or encrypts: sources, the ConfigMaps and Secrets of valuesFrom and
	// substituteFrom, and the Secrets of Argo CD's clusters. An object without content says that
	// nothing in it matters to images or scheduling. berth never edits or deploys these objects.
	Assume []string `json:"assume"`
}

// repositoryURL matches https://example.com/acme/fleet and git@example.com:acme/fleet.git.
var repositoryURL = regexp.MustCompile(`^([a-z+]+://[^\s/]*/|[^\s/:]+:)\S+$`)

// Validate checks the syntax of the URLs and the branch.
func (r *Repository) Validate(mistakes *strict.Mistakes) {
	for i, url := range r.URLs {
		if !repositoryURL.MatchString(url) {
			// The text is not quoted, since it may hold a token.
			mistakes.Addf(fmt.Sprintf("urls[%d]", i), "this is not the URL of a repository").Fix("write it like https://github.com/acme/fleet")
		}
	}
	if strings.HasPrefix(r.Branch, "refs/") || strings.ContainsAny(r.Branch, " \t*") {
		mistakes.Addf("branch", "%q is not the name of a branch", r.Branch).Fix("write one name, such as main")
	}
}
