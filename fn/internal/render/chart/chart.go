// Package chart describes a Helm chart that is to be rendered: where it comes from, its values, and
// what a Renderer gives back. Whoever reads a deployer's resources fills in a Release.
//
// It does no I/O. A Renderer fetches the chart and runs Helm.
package chart

import (
	"context"
	"io/fs"
	"slices"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Unknown stands in rendered text for what only the cluster will know.
const Unknown = resource.Unknown

// Renderer renders releases. It is called from several goroutines at once.
type Renderer interface {
	Render(ctx context.Context, request Request) (*Rendered, *Error)
	// Open fetches a source that is no Folder. The request needs no Release.
	Open(ctx context.Context, request Request, source Source) (Opened, *Error)
	// Capabilities completes those that a deployer states with what is known of the cluster.
	Capabilities(request Request, stated Capabilities) Capabilities
}

// Opened is the files of a packaged chart or of a commit, with their entry for the lock.
type Opened struct {
	Files   fs.FS
	Archive lock.Chart
}

// Request is a release to render.
type Request struct {
	*Release
	// Locked returns the archive to use. If it has none, and no error, the
	// renderer asks the repository.
	Locked func(lock.ChartKey) (*lock.Chart, *Error)
	// Lock tells what a chart in Git held when it got its version. It may be nil. LockBinds says
	// that the run cannot add to it.
	Lock      *lock.Lock
	LockBinds bool
	// Offline forbids every connection.
	Offline bool
	// CRDs returns the kinds that CRDs are known to add to the cluster, such as example.com/v1/Widget.
	CRDs func() []string
	// Sites returns one text for each pod, container and image of a resource.
	Sites func(*resource.Resource) []string
}

// Rendered is the release after its post-renderers.
type Rendered struct {
	Resources []*resource.Resource
	// Archives are the lock's entries for all that was used.
	Archives []lock.Chart
	// Floats and Unseen add to those of the Release what only the chart's files show.
	Floats []*problem.Error
	Unseen []*Error
}

// Hazards are what a post-renderer has to allow for, beyond the rendered resources.
type Hazards struct {
	// IdleHooks never run, but post-renderers get them, so a patch must not match one.
	IdleHooks []*resource.Resource
	// OpenTexts are strings whose last line breaks depend on the version of Helm in
	// the cluster, so a post-renderer cannot match them.
	OpenTexts []string
	// OpenAccounts are the names of the ServiceAccounts to which values can give pull secrets.
	OpenAccounts []string
}

// Error says why a release was not rendered. It quotes none of the values.
type Error struct {
	// The cause's reason is ImplicitImage if nothing is wrong, but berth cannot see the chart.
	report.Cause
	// Field is the field that is concerned, if one is, in the resource that asks for the chart.
	Field   string
	Problem *problem.Error
}

// Errorf returns an Error about no one field. An argument that is a *problem.Error brings its own remedy.
func Errorf(tags report.Tags, format string, args ...any) *Error {
	return &Error{Cause: tags.AsCause(), Problem: problem.Errorf(format, args...)}
}

// Fix returns the error with a remedy.
func (e *Error) Fix(format string, args ...any) *Error {
	fixed := *e
	fixed.Problem = e.Problem.Fix(format, args...)
	return &fixed
}

// At returns the error as one about a field.
func (e *Error) At(field string) *Error {
	placed := *e
	placed.Field = field
	return &placed
}

// NotFollowed is the error for a deployer's object that a release makes, if berth has not followed it.
func NotFollowed(object *resource.Resource) *Error {
	return Errorf(report.NestedDeployer, "berth does not look for the images of the %s/%s that it makes", object.Kind, object.Name).
		Fix("move that to a file of its own")
}

// WarnOfFloats returns one warning for all reasons why a release floats, or none.
func WarnOfFloats(at report.Place, floats []*problem.Error) report.Results {
	var distinct []*problem.Error
	for _, why := range floats {
		if !slices.ContainsFunc(distinct, func(known *problem.Error) bool { return known.Cause == why.Cause }) {
			distinct = append(distinct, why)
		}
	}
	var results report.Results
	if distinct != nil {
		results.Warnf(report.ChartMayDiffer, at,
			"the cluster may render something else and run it unpinned, since %v", problem.Join(", and ", distinct))
	}
	return results
}

// IsHook reports whether a rendered resource is one of Helm's hooks.
func IsHook(r *resource.Resource) bool { return r.Annotations.Has(hookAnnotation) }

// hookAnnotation lists the events on which Helm applies a hook.
const hookAnnotation = "helm.sh/hook"

// argoHookAnnotation takes its place under Argo CD.
const argoHookAnnotation = "argocd.argoproj.io/hook"
