package engine

import (
	"errors"
	"slices"
	"time"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/oci/imageref"
)

// Cluster is what a run knows if its item is on its way into a cluster, where the
// stored object takes the place of a lock. Such a run differs in two more ways:
//
//   - An everyRun pin that arrives with its digest keeps it, or a rollback would
//     get the newest build. Only a bare tag is looked up.
//   - What is deployed can be deployed again while a registry is out of reach. That
//     is then a warning, whatever onError says.
type Cluster struct {
	// Replaced are the edits in the object that the item replaces. An image without
	// an earlier pin of its own takes the digest of the same tag from them.
	Replaced []record.Edit
	// Running are the digests that this object's pods run.
	Running []string
	// MayMove, unless it is nil, says whether the pin of a normalised repository:tag may
	// leave its digest for the one that the registry has given.
	MayMove func(image, digest string) bool
	// Timeout, unless it is zero, shortens the policy's.
	Timeout time.Duration
}

// Outage is a Verifier's error that says nothing about the image, because its
// registry was out of reach.
type Outage struct{ Err error }

func (o Outage) Error() string { return o.Err.Error() }

func (o Outage) Unwrap() error { return o.Err }

// The methods below take a nil Cluster for a run that has nothing to do with one.

// digest returns the replaced object's digest for an image, or "". Two containers
// can have different builds of one tag, so the image's own place goes first.
func (c *Cluster) digest(image *plan.Image) (digest string) {
	if c == nil {
		return ""
	}
	for _, e := range c.Replaced {
		sameImage := e.Pin == image.Pin && imageref.Split(e.Word.Text).Digest == image.Authored.Digest
		if sameImage && (digest == "" || e.At.String() == image.Site.At.String()) {
			digest = imageref.Split(e.Value.Text()).Digest
		}
	}
	return digest
}

// holds reports whether an everyRun pin stays as it arrived.
func (c *Cluster) holds(p *pin) bool { return c != nil && p.Earlier != "" }

// keeps reports whether a pin stays on its digest although its tag has another.
func (c *Cluster) keeps(p *pin, digest string) bool {
	return c != nil && c.MayMove != nil && p.known != "" && p.known != digest && !c.MayMove(p.Pin.Image, digest)
}

// excuses reports whether a failure to verify a digest lets nothing new in.
func (c *Cluster) excuses(err error, digest string) bool {
	_, outage := errors.AsType[Outage](err)
	return c != nil && outage && slices.Contains(c.Running, digest)
}

// shorten returns the time that the run has for registries.
func (c *Cluster) shorten(timeout time.Duration) time.Duration {
	if c == nil || c.Timeout == 0 {
		return timeout
	}
	return min(c.Timeout, timeout)
}
