package engine

import (
	"context"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
)

// lookup returns the look-up of a tag or digest under one of an image's names.
func (r *run) lookup(image *plan.Image, name imageref.Ref, reference string) Lookup {
	secrets, _ := r.pullSecrets(image)
	return Lookup{
		Repository:  r.policy.Spec.Registries.ResolveFrom(name),
		Reference:   reference,
		SecretNames: image.PullSecrets(),
		Secrets:     secrets,
	}
}

// tagLookup returns the look-up that gives an image its digest.
func (r *run) tagLookup(image *plan.Image) Lookup {
	lookup := r.lookup(image, image.Target, image.Target.Tag)
	lookup.Platform = image.Pin.Platform
	return lookup
}

// merge makes a look-up serve another workload too, which asks for the same image.
func (l *Lookup) merge(other Lookup) {
	l.Fresh = l.Fresh || other.Fresh
	l.Secrets = mergeSecrets(l.Secrets, other.Secrets)
	for _, name := range other.SecretNames {
		if !slices.Contains(l.SecretNames, name) {
			l.SecretNames = append(l.SecretNames, name)
		}
	}
}

// batch gathers one look-up for each key, with the pull Secrets of all who ask.
type batch[K comparable] struct {
	positions map[K]int
	lookups   []Lookup
}

func (b *batch[K]) add(key K, lookup Lookup) {
	if i, ok := b.positions[key]; ok {
		b.lookups[i].merge(lookup)
		return
	}
	if b.positions == nil {
		b.positions = map[K]int{}
	}
	b.positions[key] = len(b.lookups)
	b.lookups = append(b.lookups, lookup)
}

func (b *batch[K]) resolve(ctx context.Context, resolver Resolver) map[K]Answer {
	if b.lookups == nil {
		return nil
	}
	answers := resolver.Resolve(ctx, b.lookups)
	byKey := make(map[K]Answer, len(answers))
	for key, i := range b.positions {
		byKey[key] = answers[i]
	}
	return byKey
}

// whyNotResolved words a failed look-up, adding what the resolver cannot know.
func (r *run) whyNotResolved(image *plan.Image, answer Answer) *problem.Error {
	why := problem.Errorf("cannot be looked up")
	from := r.policy.Spec.Registries.ResolveFrom(image.Target)
	if from != image.Target.Repository() {
		why = problem.Errorf("%v at %s, as resolveFrom asks", why, from)
	}
	_, unusable := r.pullSecrets(image)
	if unusable != nil && answer.Reason == report.Unauthorized {
		why = problem.Errorf("%v (%v)", why, problem.Join(", ", unusable))
	}
	return problem.Errorf("%v: %w", why, answer.Err)
}
