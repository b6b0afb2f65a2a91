package admit

// This file runs the engine for an admission request. A run on files finds the digests of earlier
// runs in a lock file. A cluster has no lock file, so here they come from the record of the stored
// object.

import (
	"context"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/deliver/postrenderer"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// noRuleRemedy is the advice for an image that has to be verified, but that berth does not pin.
const noRuleRemedy = `write its digest, or have berth pin it: that takes an image rule, no owning controller and, under optIn, berth.fn/enabled: "true"`

// pinMode says how the pins of an object get their digests.
type pinMode struct {
	// move selects the pins that are looked up again although they have a digest. If it is nil, none are.
	move *engine.Selection
	// chain lists the sources of digests, in the order in which the engine asks them.
	chain []engine.PinSource
}

var (
	// deploying lets a pin keep the digest that it has, and asks a registry for the others.
	deploying = pinMode{chain: []engine.PinSource{refreshBareEveryRun, engine.Known, engine.Registry}}
	// refreshing looks the pins with `update: scheduled` up again. An empty Selection selects those.
	refreshing = pinMode{move: &engine.Selection{}, chain: []engine.PinSource{engine.Known, engine.Registry}}
)

// refreshBareEveryRun looks up a pin with `update: everyRun`, but only if the image arrives as a
// bare tag. An image that arrives with its digest keeps it. Otherwise a rollback would get the
// newest build.
func refreshBareEveryRun(p *engine.Pin) bool { return p.Earlier == "" && engine.RefreshEveryRun(p) }

// runEngine runs all the engine's stages: it plans the edits, finds the digests, verifies the
// signatures, and makes the edits.
func (a Admitter) runEngine(ctx context.Context, input engine.Input, sources engine.Sources, mode pinMode) engine.Outcome {
	input.NoRuleRemedy = noRuleRemedy
	// No chart is rendered here, but a HelmRelease must keep the post-renderer that it comes with.
	input.Releases = postrenderer.HelmReleases{}.Kinds()
	sources.Move = mode.move
	planned := a.Engine.With(a.Registries, a.Registries).Plan(ctx, input, sources)

	// The time-out covers only the stages that ask registries. When it passes, the registries count
	// as out of reach, and the edits are still made.
	network := ctx
	if a.Timeout != 0 {
		var cancel context.CancelFunc
		network, cancel = context.WithTimeout(ctx, a.Timeout)
		defer cancel()
	}
	return planned.Resolve(network, mode.chain...).Verify(network).Apply(ctx)
}

// tolerateOutages lets a workload be applied again while its registry is out of reach. Its pins keep
// their digests, and the digests that it already runs pass unverified. stored may be nil.
func tolerateOutages(stored *resource.Resource) engine.Tolerance {
	return engine.Tolerance{KeepDigests: true, Deployed: digestsOf(stored)}
}

// inheritedDigests looks digests up in the edits of the object that a request replaces.
type inheritedDigests []record.Edit

// find returns the digest that the edits have for an image's tag, or "". Two containers can run
// different builds of one tag, so an edit of the same field is preferred to the first that matches.
func (edits inheritedDigests) find(image *plan.Image) string {
	digest := ""
	for _, e := range edits {
		sameImage := e.Pin == image.Pin && imageref.Split(e.Word.Text).Digest == image.Authored.Digest
		if !sameImage {
			continue
		}
		if digest == "" || e.At.String() == image.Site.At.String() {
			digest = imageref.Split(e.Value.Text()).Digest
		}
	}
	return digest
}
