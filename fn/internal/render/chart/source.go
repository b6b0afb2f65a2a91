package chart

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/problem"
)

// SourceKind is a way to get a chart.
type SourceKind int

// The kinds of source.
const (
	// Index is a chart repository that serves an index.yaml over HTTP.
	Index SourceKind = iota
	// Registry is a path in an OCI registry, under which each chart has a repository.
	Registry
	// Artifact is one repository in an OCI registry, whose tags need not be versions.
	Artifact
	// Folder is a path in the checkout.
	Folder
	// Git is a path in another Git repository, or in another revision of this one.
	Git
)

// AnyRef is the RefField for a revision that may be a branch, a tag or a commit.
const AnyRef = "revision"

// LayerType is the media type of a chart in a registry.
const LayerType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// Source says where a chart comes from.
type Source struct {
	Kind SourceKind
	// Field is the field that leads to the source, in the resource that asks for the chart.
	Field string
	// URL is that of the repository. It may hold a login, so messages use Key.
	URL *url.URL
	// Name is the chart's name, or its path. The URL of an Artifact includes it.
	Name string
	// Version is a version, a tag, a digest or a Git ref, unless Range is set.
	Version string
	// RefField says what a Git ref is: a branch, tag, semver, name, commit or AnyRef.
	RefField string
	// Range and Filter select among the versions on offer. Filter may be nil.
	Range  *semver.Constraints
	Filter *regexp.Regexp
	// LayerType is the media type of an Artifact's layer, or "" for the first layer.
	LayerType string

	// ValuesFiles replace the chart's values.yaml.
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
	// Ignore and SparseCheckout are the fields of a GitRepository that leave files out.
	Ignore         string
	SparseCheckout []string
	// ByRevision says that the deployer adds the commit to the version of a chart in Git.
	ByRevision bool
}

// chartName matches a name such as podinfo, or a path such as bitnami/nginx.
var chartName = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)*$`)

// InRepository returns the source of a chart in an HTTP or OCI repository.
func InRepository(address, name, version string) (Source, *Error) {
	if HoldsVariable(address + name + version) {
		return Source{}, UnsetVariable("the chart's URL, name or version")
	}
	if !chartName.MatchString(name) {
		return Source{}, Errorf(report.InvalidResource, "%q is not the name of a chart", name).Fix("correct it")
	}
	parsed, err := ParseURL(address)
	if err != nil {
		return Source{}, err
	}
	source := Source{Kind: Index, URL: parsed, Name: name, Version: cmp.Or(version, "*")}
	if parsed.Scheme == "oci" {
		source.Kind = Registry
	}
	if ParseVersion(source.Version) == nil {
		source.Range, err = ParseRange(source.Version)
	}
	return source, err
}

// HoldsVariable reports whether a text still has a ${variable} for the deployer to fill in.
func HoldsVariable(text string) bool { return strings.Contains(text, "${") }

// UnsetVariable is the error for a text that HoldsVariable. what names the text.
func UnsetVariable(what problem.Words) *Error {
	return Errorf(report.ChartVariable, "its chart is not rendered, since %s holds a ${variable}", what).
		Fix("write the value out, or keep it in the repository and run berth with -R")
}

// ParseURL reads the address of a repository.
func ParseURL(address string) (*url.URL, *Error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		// The text is not quoted, since there is no telling where a password in it ends.
		return nil, Errorf(report.InvalidResource, "the source's url is not a URL").
			Fix("write it like https://charts.example.com or oci://ghcr.io/team/charts")
	}
	if u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "oci" {
		return nil, Errorf(report.InvalidResource, "no chart can be fetched over %s", u.Scheme).Fix("give the source an https, http or oci URL")
	}
	u.Path = cmp.Or(u.Path, "/")
	return u, nil
}

// ParseRange reads a range of versions.
func ParseRange(text string) (*semver.Constraints, *Error) {
	constraints, err := semver.NewConstraint(text)
	if err != nil {
		return nil, Errorf(report.InvalidResource, "%q is neither a version nor a range", text).Fix("write it like 1.2.3 or 1.2.x")
	}
	return constraints, nil
}

// RangeIn returns the range in a revision that may also be a name, or nil. Like Argo CD, it takes 1.2 for a name.
func RangeIn(revision string) *semver.Constraints {
	if _, err := semver.NewVersion(revision); err == nil {
		return nil
	}
	constraints, _ := semver.NewConstraint(revision)
	return constraints
}

// ParseVersion returns nil for text that is not one version. That takes all three numbers, so 6.2
// is a range.
func ParseVersion(text string) *semver.Version {
	if strings.Count(text, ".") < 2 {
		return nil
	}
	version, _ := semver.NewVersion(text)
	return version
}

// shortVersion matches 1 and v1.2. In a registry each is a range, and also a common tag that means
// something else.
var shortVersion = regexp.MustCompile(`^v?\d+(\.\d+)?$`)

// IsInGit reports whether the chart is a path in a Git repository.
func (s Source) IsInGit() bool { return s.Kind == Folder || s.Kind == Git }

// Key returns what the lock knows the source by. It holds no login.
func (s Source) Key() lock.ChartKey {
	address := url.URL{Scheme: s.URL.Scheme, Host: s.URL.Host, Path: s.URL.Path}
	if s.Kind == Git {
		return lock.ChartKey{Chart: address.String(), Requested: s.RefField + " " + s.Version}
	}
	key := lock.ChartKey{Chart: strings.TrimSuffix(address.JoinPath(s.Name).String(), "/"), Requested: s.Version}
	if s.Kind != Index && s.Range != nil && shortVersion.MatchString(s.Version) {
		key.Requested = "semver " + s.Version
	}
	if s.Filter != nil {
		key.Requested += " matching " + s.Filter.String()
	}
	return key
}

// Floats says why the cluster may take another version, if it may.
func (s Source) Floats() []*problem.Error {
	if s.Kind == Folder || s.isExact() {
		return nil
	}
	if s.Kind == Git {
		why := problem.Errorf("it follows the %s %q of %s", s.RefField, s.Version, s.Key().Chart).Fix("ask for a tag or a commit")
		return []*problem.Error{why}
	}
	why := problem.Errorf("it takes any version of %s that fits %q", s.Key().Chart, s.Version).Fix("ask for an exact version")
	return []*problem.Error{why}
}

var isCommit = memo.Regexp(`^[0-9a-f]{40}$`)

// isExact reports whether the source asks for a digest, for one version, or for a Git tag or commit.
func (s Source) isExact() bool {
	if s.RefField == AnyRef {
		return isCommit().MatchString(s.Version) || ParseVersion(s.Version) != nil || strings.HasPrefix(s.Version, "refs/tags/")
	}
	if s.Kind == Git && s.Range == nil {
		return s.RefField == "commit" || s.RefField == "tag" || strings.HasPrefix(s.Version, "refs/tags/")
	}
	isDigest := strings.Contains(s.Version, ":")
	// A tag has an underscore in place of a version's plus, and the range =1.2.3 has one version.
	version := strings.TrimLeft(strings.ReplaceAll(s.Version, "_", "+"), "= ")
	return isDigest || ParseVersion(version) != nil
}
