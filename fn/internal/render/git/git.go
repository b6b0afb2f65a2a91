// Package git reads one commit of a remote repository with the git program, which brings the user's
// own logins, proxies and certificates.
//
// URLs and refs come from manifests. A URL is checked before git gets it. A ref never reaches git,
// since the caller looks it up among those that the repository lists.
package git

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/memo"
)

// The limits on one repository, in bytes.
const (
	// MaxSize bounds what is downloaded, and also the files of the commit.
	MaxSize = 256 << 20
	// maxListing bounds a list of refs or of files.
	maxListing = 32 << 20
)

// The errors that a user can do something about. git's own messages are never repeated, since they
// may quote a login or whatever a server has sent.
var (
	ErrNoProgram    = errors.New("git is not on the PATH")
	ErrRefused      = errors.New("access was refused")
	ErrNoRepository = errors.New("the repository does not exist")
	ErrNoCommit     = errors.New("the repository has no such commit")
	ErrTooLarge     = fmt.Errorf("it is past the limit of %d MiB, or of %d MiB for a list of its refs or files", MaxSize>>20, maxListing>>20)
	errFailed       = errors.New("git fails")
)

var (
	// host and user match what is safe on the command line of ssh, and in a ProxyCommand.
	host = memo.Regexp(`^(\w[\w.-]*|\[[0-9a-fA-F:.]+\])(:\d+)?$`)
	user = memo.Regexp(`^(\w[\w.@+-]*)?$`)

	commitID = memo.Regexp(`^[0-9a-f]{40}$`)
)

// WithScheme turns an address such as git@example.com:acme/fleet into an ssh URL, and leaves a URL as it is.
func WithScheme(address string) string {
	if strings.Contains(address, "://") || !strings.Contains(address, "@") {
		return address
	}
	return "ssh://" + strings.Replace(address, ":", "/", 1)
}

// ParseURL returns nil unless a URL is one that Flux accepts for a GitRepository. That rules out
// local paths, options, and transports such as ext::, for which git runs another program.
func ParseURL(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || !slices.Contains([]string{"https", "http", "ssh"}, address.Scheme) || !host().MatchString(address.Host) {
		return nil
	}
	if address.Scheme == "ssh" && !user().MatchString(address.User.Username()) {
		return nil
	}
	return address
}

// IsCommit reports whether a text is the full ID of a commit.
func IsCommit(text string) bool { return commitID().MatchString(text) }

// Remote is a repository, with a temporary folder for what is fetched from it.
type Remote struct{ url, dir string }

// Open prepares to read the repository at a URL from ParseURL. It makes no connection.
func Open(ctx context.Context, address *url.URL) (*Remote, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, ErrNoProgram
	}
	dir, err := os.MkdirTemp("", "berth-git-")
	if err != nil {
		return nil, err
	}
	r := &Remote{url: address.String(), dir: dir}
	if _, err := r.output(ctx, "init", "--bare", "--template="); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close removes what was fetched.
func (r *Remote) Close() { _ = os.RemoveAll(r.dir) }

// Refs returns the commit of each ref. It has at least those that start with a prefix, such as refs/tags/.
func (r *Remote) Refs(ctx context.Context, prefix string) (map[string]string, error) {
	args := []string{"ls-remote"}
	// A busy repository has far more refs of pull requests than branches and tags.
	if strings.HasPrefix(prefix, "refs/heads/") {
		args = append(args, "--heads")
	} else if strings.HasPrefix(prefix, "refs/tags/") {
		args = append(args, "--tags")
	}
	listing, err := r.output(ctx, append(args, "--", r.url)...)
	if err != nil {
		return nil, err
	}
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		id, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		// An annotated tag is listed twice. The second line ends in ^{}, and has the commit.
		if IsCommit(id) {
			commits[strings.TrimSuffix(ref, "^{}")] = id
		}
	}
	return commits, nil
}

// Newest returns the one of some commits that was committed last.
func (r *Remote) Newest(ctx context.Context, commits []string) (string, error) {
	if len(commits) == 1 {
		return commits[0], nil
	}
	if err := r.fetch(ctx, commits...); err != nil {
		return "", err
	}
	sorted, err := r.output(ctx, append([]string{"rev-list", "--no-walk=sorted"}, commits...)...)
	newest, _, _ := strings.Cut(sorted, "\n")
	return newest, err
}

// fetch downloads some commits, without their history if the server allows that.
func (r *Remote) fetch(ctx context.Context, commits ...string) error {
	for _, commit := range commits {
		if !IsCommit(commit) {
			return ErrNoCommit
		}
	}
	fetch := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}
	_, err := r.output(ctx, slices.Concat(fetch, []string{"--depth=1", "--", r.url}, commits)...)
	if !errors.Is(err, errFailed) {
		return err
	}
	// An older server hands out only the commits that its refs point to.
	_, err = r.output(ctx, append(fetch, "--", r.url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")...)
	if err != nil {
		return err
	}
	_, err = r.output(ctx, append([]string{"rev-list", "--no-walk"}, commits...)...)
	if errors.Is(err, errFailed) {
		return ErrNoCommit
	}
	return err
}
