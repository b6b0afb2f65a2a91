package helm

// This file fetches the Git repository that holds a chart. Flux makes one artifact of a GitRepository,
// however many charts it has. So the lock and the cache have the whole commit, and not each chart.

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/git"
)

// fetchTree returns the files of the locked commit, or else of the one that Flux would choose now.
func (j *job) fetchTree(ctx context.Context, source chart.Source) (chart.Opened, *chart.Error) {
	data, archive, err := j.fetch(ctx, source)
	if err != nil {
		return chart.Opened{}, err
	}
	tree, err := once(&j.trees, archive.Digest, func() (fs.FS, *chart.Error) {
		tree, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return nil, chart.Errorf(report.InvalidLock, "the digest of %s in the lock is not that of a commit's files", archive.ChartKey).
				Fix("restore the lock from version control, or run `berth update`")
		}
		return tree, nil
	})
	return chart.Opened{Files: tree, Archive: *archive}, err
}

// gitRemote is a Git repository. Its versions are commits.
type gitRemote struct{ source chart.Source }

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
)

func (r gitRemote) choose(ctx context.Context) (string, *chart.Error) {
	if r.source.RefField == "commit" || r.source.RefField == chart.AnyRef && git.IsCommit(r.source.Version) {
		return r.source.Version, nil
	}
	repository, err := git.Open(ctx, r.source.URL)
	if err != nil {
		return "", r.explain(err)
	}
	defer repository.Close()

	name := r.refName()
	refs, err := repository.Refs(ctx, name)
	if err != nil {
		return "", r.explain(err)
	}
	commits := r.candidates(refs, name)
	if commits == nil {
		key := r.source.Key()
		return "", chart.Errorf(report.NotFound, "%s has nothing for the ref %q", key.Chart, key.Requested).Fix("correct the ref of the source")
	}
	commit, err := repository.Newest(ctx, commits)
	return commit, r.explain(err)
}

// refName returns the full name of the source's ref. For a range that is how the names of tags start.
func (r gitRemote) refName() string {
	switch r.source.RefField {
	case "branch":
		return branchPrefix + r.source.Version
	case "tag":
		return tagPrefix + r.source.Version
	case "semver":
		return tagPrefix
	default:
		return strings.TrimSuffix(r.source.Version, "^{}")
	}
}

// candidates returns the commits that the source may mean. There are several if the highest versions
// in a range differ only in their build metadata.
func (r gitRemote) candidates(refs map[string]string, name string) []string {
	if r.source.Range == nil {
		commit := refs[name]
		if r.source.RefField == chart.AnyRef {
			commit = cmp.Or(commit, refs[branchPrefix+name], refs[tagPrefix+name])
		}
		if commit == "" {
			return nil
		}
		return []string{commit}
	}
	var tags, commits []string
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		if tag, ok := strings.CutPrefix(ref, tagPrefix); ok {
			tags = append(tags, tag)
		}
	}
	for _, tag := range highest(tags, r.source) {
		commits = append(commits, refs[tagPrefix+tag])
	}
	return commits
}

func (r gitRemote) download(ctx context.Context, commit string) (packaged, *chart.Error) {
	repository, err := git.Open(ctx, r.source.URL)
	if err != nil {
		return packaged{}, r.explain(err)
	}
	defer repository.Close()
	data, err := repository.Archive(ctx, commit)
	if errors.Is(err, git.ErrNoCommit) {
		return packaged{}, chart.Errorf(report.NotFound, "%s has no commit %q", r.source.Key().Chart, commit).
			Fix("correct the ref of the source, or run `berth update` if the commit is that of the lock")
	}
	return packaged{data: data}, r.explain(err)
}

// explain words an error of package git. nil stays nil.
func (r gitRemote) explain(err error) *chart.Error {
	address := r.source.Key().Chart
	switch {
	case err == nil:
		return nil
	case errors.Is(err, git.ErrNoProgram):
		return chart.Errorf(report.Unsupported, "%s cannot be fetched, since git is not on the PATH", address).Fix("install git")
	case errors.Is(err, git.ErrRefused):
		return chart.Errorf(report.Unauthorized, "access to %s was refused", address).
			Fix("check the URL, and give git a login with which `git ls-remote` asks nothing, such as a credential helper or an SSH agent")
	case errors.Is(err, git.ErrNoRepository):
		return chart.Errorf(report.NotFound, "%s does not exist, or not for git's login", address).Fix("correct the URL of the source")
	case errors.Is(err, git.ErrTooLarge):
		return chart.Errorf(report.InvalidResponse, "%s cannot be fetched, since %v", address, err).
			Fix("publish the chart in a HelmRepository or an OCIRepository")
	case errors.Is(err, context.DeadlineExceeded):
		return chart.Errorf(report.Unreachable, "%s cannot be fetched, since `timeout` ran out", address).
			Fix("check that the repository is up, or raise `timeout` in the policy")
	default:
		return chart.Errorf(report.Unreachable, "%s cannot be fetched, since %v", address, err).
			Fix("run `git ls-remote` on the URL to read git's own message")
	}
}
