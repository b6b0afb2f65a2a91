package command

// This file works out spec.repository for `berth init`.

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/argocd"
	"berth.fn/berth/fn/internal/gitops/flux/gitsource"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// identify returns the URLs and the branch under which clusters know a repository. The deployers' own
// URLs come first. In a fork, git's remotes are not among those.
func identify(root string, objects []*resource.Resource) gitops.Checkout {
	remotes := repository.CheckoutOf(root, nil)
	syncs := append(gitsource.Syncs(objects, remotes), argoSyncs(root, objects, remotes)...)
	var urls []string
	for _, sync := range syncs {
		urls = append(urls, sync.URL)
	}

	checkout := gitops.Checkout{Branch: chooseBranch(root, syncs)}
	for _, url := range append(urls, remotes.URLs...) {
		url = withoutCredentials(url)
		if url != "" && !hasVariable(url) && !checkout.HasURL(url) {
			checkout.URLs = append(checkout.URLs, url)
		}
	}
	return checkout
}

// argoSyncs returns how Argo CD takes this repository. If no source has the URL of a remote, as in a fork, a
// URL is taken for this repository's if the checkout has each folder that a source takes from there.
func argoSyncs(root string, objects []*resource.Resource, remotes gitops.Checkout) []gitsource.Sync {
	var all []argocd.Folder
	for _, object := range objects {
		all = append(all, argocd.Folders(object)...)
	}
	isOwn := remotes.HasURL
	if !slices.ContainsFunc(all, func(f argocd.Folder) bool { return isOwn(f.URL) }) {
		isOwn = func(url string) bool { return hasFoldersOf(root, url, all) }
	}
	var syncs []gitsource.Sync
	for _, f := range all {
		if isOwn(f.URL) {
			syncs = append(syncs, gitsource.Sync{URL: f.URL, Branch: strings.TrimPrefix(f.Revision, "refs/heads/")})
		}
	}
	return syncs
}

// hasFoldersOf reports whether the checkout has all folders that are taken from a URL. Its top does not
// count, since every repository has one.
func hasFoldersOf(root, url string, folders []argocd.Folder) bool {
	found := false
	for _, f := range folders {
		if !gitops.SameURL(f.URL, url) || path.Clean(f.Pattern) == "." {
			continue
		}
		if matches, _ := filepath.Glob(filepath.Join(root, f.Pattern)); matches == nil {
			return false
		}
		found = true
	}
	return found
}

// chooseBranch returns the current or the default branch if a cluster follows it, or else one that a
// cluster is set up from, or else the default one. The current branch is often a feature branch.
func chooseBranch(root string, syncs []gitsource.Sync) string {
	byDefault := repository.DefaultBranch(root)
	for _, branch := range []string{repository.CurrentBranch(root), byDefault} {
		follows := func(sync gitsource.Sync) bool { return sync.Branch == branch }
		if branch != "" && slices.ContainsFunc(syncs, follows) {
			return branch
		}
	}
	for _, sync := range syncs {
		if sync.SetsUp && sync.Branch != "" && !hasVariable(sync.Branch) {
			return sync.Branch
		}
	}
	// HEAD counts for main and master. For any other default branch, the policy has to name it.
	followsHead := slices.ContainsFunc(syncs, func(sync gitsource.Sync) bool { return sync.Branch == "HEAD" })
	if followsHead && (gitops.Checkout{Branch: byDefault}).WhyOtherRevision("HEAD") != nil {
		return "HEAD"
	}
	return byDefault
}

// hasVariable reports whether Flux or flux-operator has yet to fill a text in.
func hasVariable(text string) bool { return strings.ContainsAny(text, "$<") }

// remoteURL matches a URL such as https://user:token@example.com/acme/fleet?key=x or git@example.com:acme/fleet.
// Its groups are the scheme, the user with the password, and the host with the path.
var remoteURL = memo.Regexp(`^([a-z][a-z+]*://)?([^/?#]*@)?([\w.-]+[:/][^\s?#@]+)(?:[?#][^@]*)?$`)

// withoutCredentials returns a URL without its user, password and query, any of which may be a token. It
// returns "" for a local path, which means nothing on another machine, and for what it cannot take apart.
func withoutCredentials(url string) string {
	match := remoteURL().FindStringSubmatch(url)
	if match == nil {
		return ""
	}
	scheme, user, location := match[1], match[2], match[3]
	beforePath, _, _ := strings.Cut(location, "/")
	isLocal := strings.HasPrefix(url, "file:") || scheme == "" && !strings.Contains(beforePath, ":")
	// With transport::address, git hands the address to a helper, and it may hold anything.
	if isLocal || strings.Contains(location, "::") {
		return ""
	}
	if user != "git@" {
		user = ""
	}
	return scheme + user + location
}
