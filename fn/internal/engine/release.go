package engine

import (
	"context"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// A release is a resource that stands for others: a deployer renders a chart for it, and applies
// what comes out. The engine has the chart rendered, runs the policy on its resources as on any
// others, and hands their edits to a Delivery, which makes edits of the release out of them.

// ReleaseKind is what the engine needs to know about one kind of release. It is called from
// several goroutines at once.
type ReleaseKind interface {
	// Recognises reports whether a resource is a release of this kind.
	Recognises(r *resource.Resource) bool
	// Setting returns the setting under which a release's record lists the edits of its Delivery.
	Setting() config.Setting
	// HoldsResources reports whether such a release has resources in it, and so is planned like any other
	// resource too. It is rendered even if the policy renders no charts.
	HoldsResources() bool
	// Render renders a release as its deployer would.
	Render(ctx context.Context, request RenderRequest) Rendering
}

// RenderRequest is a release to render.
type RenderRequest struct {
	// Current is the release as it came in, and Authored as its author wrote it.
	Current, Authored *resource.Resource
	// Before are the edits of the kind's Setting that other policies have made before this one's.
	// Earlier are this policy's own from an earlier run.
	Before, Earlier []record.Edit
	// Stored is what Input.Stored gives for the release, and may be nil.
	Stored *yamledit.Node
	// Policy is the one that runs.
	Policy *config.Spec
	// Items are the run's. Named returns those of a kind that have, or had, a name.
	Items []*resource.Resource
	Named func(kind, name string) []*resource.Resource
	// Locked returns the archive of a chart to use. If it returns neither an archive nor a failure,
	// the chart's repository is to be asked.
	Locked func(lock.ChartKey) (*lock.Chart, *Failure)
	// Lock may be nil. LockBinds says that the run cannot add to it.
	Lock      *lock.Lock
	LockBinds bool
	// Offline forbids every connection.
	Offline bool
	// CRDs returns the kinds that CRDs are known to add to the cluster, such as example.com/v1/Widget.
	CRDs func() []string
	// Sites returns one text for each pod, container and image of a resource.
	Sites func(*resource.Resource) []string
}

// Rendering is what came of a RenderRequest.
type Rendering struct {
	// Secrets is nil unless some of the release's values come from a Secret. The engine marks the
	// Resources and the Failure with them, and the Delivery must mark the places of its Warnings.
	Secrets *resource.Secrets
	// Replaces are fields of a release that holds resources. The Resources and the Delivery report what
	// cannot be seen in them.
	Replaces []*fieldpath.Path
	// Failure is nil if the chart was rendered. Otherwise the fields below are not used.
	Failure *Failure

	// Resources are those of every cluster that deploys the release.
	Resources []Rendered
	// ValuesFrom holds the IDs of the resources that the release takes values from.
	ValuesFrom []string
	// Archives are the charts that were used, for the lock.
	Archives []lock.Chart
	// IsReadOnly says that the Delivery withholds every edit. The images are looked up, locked and verified all the same.
	IsReadOnly bool
	Delivery   Delivery
}

// Rendered is a resource that a release stands for. Its Release and its Namespace are set.
type Rendered struct {
	*resource.Resource
	// IsOfOtherBuild says that another run counts it and reports on it. This run only has to make
	// edits of the release that are right for it too.
	IsOfOtherBuild bool
	// MayHaveMoreSettings says that values which berth cannot read may give it a setting.
	MayHaveMoreSettings bool
	// MadeFrom is nil for the resource of a chart. For another it has the fields of the release that it
	// is made from, with its template first.
	MadeFrom []*fieldpath.Path
}

// Failure says why a release was not rendered, or an edit not admitted.
type Failure struct {
	// The cause's reason is ImplicitImage if nothing is wrong, but berth cannot see the chart.
	report.Cause
	// Field is the field of the release that is concerned, if one is.
	Field   string
	Problem *problem.Error
}

// Delivery takes the edits of one release's resources to the cluster. Where there is no way to do
// that, it withholds them all.
type Delivery interface {
	// Deliver turns the rendered resources into the wanted ones, as far as it safely can. It is
	// also called for a trial, and so must keep no state.
	Deliver(rendered []*resource.Resource, wanted []*yamledit.Node) Delivered
	// Warnings returns what there is to say about the release as a whole.
	Warnings() report.Results
	// Replay returns a rendered resource with the policy's edits that are deployed at present.
	Replay(rendered *resource.Resource) *yamledit.Node
	// Audit returns nil if one of the deployed resources still delivers what the edited release does.
	Audit(edited *yamledit.Node, deployed []*resource.Resource) *Loss
}

// Delivered is what a Delivery has made of some edits.
type Delivered struct {
	// Edits are those of the release, each with its At and its Value.
	Edits []record.Edit
	// Resources has each resource as those edits leave it.
	Resources []*yamledit.Node
	// Withheld are the edits that are not delivered. The Change of each is the position of its resource.
	Withheld []patch.Refusal
}

// Loss says that a release is deployed without something that its pins depend on.
type Loss struct {
	// Field is the field of the release to report.
	Field string
	// What completes the sentence "It is not deployed with ... that pin its images".
	What string
	// Replay returns a rendered resource with the edits that the release is deployed with instead.
	Replay func(rendered *resource.Resource) *yamledit.Node
}
