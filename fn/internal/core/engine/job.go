package engine

import (
	"cmp"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/core/chart"
	"berth.fn/berth/fn/internal/core/crd"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Job says what one run is to do.
type Job struct {
	Items []*resource.Resource
	// CRDs are those for discover from outside the items, whose own come first. It may be nil.
	CRDs *crd.Set
	// Mode and Offline apply instead of the policy's fields of these names.
	Mode    config.Mode
	Offline bool
	Scope   Scope

	// Lock may be nil. An image that it lacks is an error, unless CanSaveLock says
	// that the caller will store the outcome's LockChanges.
	Lock        *lock.Lock
	CanSaveLock bool

	// Cluster is nil unless the one item is on its way into a cluster.
	Cluster *Cluster

	// Only narrows update mode to the images that match, manual ones included.
	Only []imageref.Pattern
	// From is where update mode takes its digests, instead of from registries.
	From *lock.Lock

	// Charts renders HelmReleases, if the policy asks for that. Without it they are
	// reported, and keep their post-renderers.
	Charts chart.Renderer
	// Repository, if not nil, has the sources and values that are not among the items.
	Repository *chart.Repository
	// AccountSecrets, if not nil, returns the names of the pull secrets of a ServiceAccount
	// that is neither among the items nor in the Repository. It is called, perhaps from several
	// goroutines, only for a pod whose list berth starts. The namespace is the resource's own.
	AccountSecrets func(namespace, name string) []string

	// Stored, if not nil, says that a deployer applies the outcome over what is stored at present,
	// so that a change which a cluster would refuse is withheld. It returns an item with the edits
	// that a generated file has for it, or nil if it has none but those in its record.
	Stored func(item *resource.Resource) *yamledit.Node
	// Forced says that the deployer recreates an item whose change a cluster refuses.
	Forced bool

	// Remedy is what to do about a resource that is out of date, or an image that the lock
	// lacks. By default it is to render the one, and to lock the other.
	Remedy string
	// Remote checks that each digest exists where the cluster will pull it.
	Remote bool
	// Complete gives each image that is left unpinned or unseen, although the policy would
	// pin it, a warning that is marked as Incomplete.
	Complete bool
	// Inventory asks for Outcome.Images.
	Inventory bool
}

// Scope is what a run may change.
type Scope int

// The scopes.
const (
	// Everything is edited as the policy says.
	Everything Scope = iota
	// PinsOnly changes the lock, and the digests that the policy wrote before.
	PinsOnly
	// LockOnly changes the lock alone. In check mode it fails only on what the lock
	// lacks, and the outcome's items are what a build from that lock would give.
	LockOnly
)

// NewJob returns a job for the items, with the policy's own mode and offline.
func (e *Engine) NewJob(items []*resource.Resource) Job {
	return Job{Items: items, Mode: e.policy.Spec.Mode, Offline: e.policy.Spec.Offline}
}

// onlyChecks reports whether a change is an error instead of being made.
func (j *Job) onlyChecks() bool { return j.Mode == config.Check }

// checksLock reports whether the question is if the lock alone would do for a build.
func (j *Job) checksLock() bool { return j.onlyChecks() && j.Scope == LockOnly }

func (j *Job) remedy() string {
	return cmp.Or(j.Remedy, "render it with berth (under kustomize, check that the function was allowed to run)")
}

func (j *Job) lockRemedy() string { return cmp.Or(j.Remedy, "run `berth lock`") }

// updates reports whether pins follow their tags.
func (j *Job) updates() bool { return j.Mode == config.Update }

// deploys reports whether the output is a new deployment, which is when an
// everyRun pin is looked up.
func (j *Job) deploys() bool { return j.Mode == config.Apply && j.Scope == Everything && !j.Offline }

// lockGrows reports whether new digests and proofs go into a lock.
func (j *Job) lockGrows() bool { return j.Lock != nil && j.CanSaveLock && !j.onlyChecks() }

// lockBinds reports whether there is a lock that this run cannot add to.
func (j *Job) lockBinds() bool { return j.Lock != nil && !j.lockGrows() }

// fetchesSignatures reports whether a proof that the lock lacks is looked for in the registry.
func (j *Job) fetchesSignatures() bool { return !j.Offline && !j.checksLock() }
