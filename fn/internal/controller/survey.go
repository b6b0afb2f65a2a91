package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// concurrentChecks bounds the workloads that wait for registries at once.
const concurrentChecks = 16

// findings is what a survey has found.
type findings struct {
	due []candidate
	// seen counts all workloads, and bare those with an image that should be pinned and is not.
	seen, bare int
}

// survey checks each workload that the webhook is called for, and gathers the evidence.
func (p pass) survey(ctx context.Context) (found findings, err error) {
	covered, err := p.coverage(ctx)
	if err != nil {
		return found, err
	}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(concurrentChecks)
	visit := func(workload *resource.Resource) {
		found.seen++
		if !covered(workload) || admit.ControllerOf(workload) != nil || metadata(workload, "deletionTimestamp") != "" {
			return
		}
		p.observe(ctx, workload, p.unfinished)
		id := idOf(workload)
		onTrial := p.evidence.trials[id].builds
		group.Go(func() error {
			bare := p.admitter(workload).IsBare(ctx, workload)
			moves, results := p.check(ctx, workload)
			p.reportCheck(ctx, workload, results)
			mu.Lock()
			defer mu.Unlock()
			if bare {
				found.bare++
			}
			for i, m := range moves {
				moves[i].Old = strings.Clone(m.Old) // It would keep its whole page in memory.
			}
			if moves != nil {
				found.due = append(found.due, candidate{id: id, moves: moves, rank: rankOf(workload, moves, onTrial)})
			}
			return nil
		})
	}
	for _, kind := range admit.Kinds {
		if kind.Scheduled {
			err = errors.Join(err, p.api.each(ctx, kind, metav1.NamespaceAll, visit))
		}
	}
	_ = group.Wait() // No check returns an error.
	return found, err
}

// coverage returns a test for the workloads that the webhook's selectors match.
func (p pass) coverage(ctx context.Context) (func(*resource.Resource) bool, error) {
	webhook := p.webhooks().find(workloadsWebhook)
	if webhook == nil {
		return nil, fmt.Errorf("the webhook %s is gone", workloadsWebhook)
	}
	// The API server has validated both, and has made an empty selector of a missing one.
	namespaces, _ := metav1.LabelSelectorAsSelector(webhook.NamespaceSelector)
	objects, _ := metav1.LabelSelectorAsSelector(webhook.ObjectSelector)
	covered := map[string]bool{}
	err := p.api.each(ctx, admit.Kind{APIVersion: "v1", Resource: "namespaces"}, "", func(namespace *resource.Resource) {
		covered[idOf(namespace).name] = namespaces.Matches(namespace.Labels)
	})
	return func(r *resource.Resource) bool { return covered[r.Namespace] && objects.Matches(r.Labels) }, err
}

func (p pass) admitter(workload *resource.Resource) admit.Admitter {
	return p.revision.admitter(p.cache, p.api, workload, 0)
}

// check returns the moves that a refresh of the workload would make, if it would succeed.
func (p pass) check(ctx context.Context, workload *resource.Resource) ([]admit.Move, report.Results) {
	if isPaused(workload) {
		return nil, nil
	}
	moves, results := p.admitter(workload).Due(ctx, workload)
	if results.Failed() {
		return nil, results
	}
	return moves, results
}

func rankOf(workload *resource.Resource, moves []admit.Move, onTrial []admit.Build) rank {
	state := progressOf(workload, 0)
	switch {
	case state == idle:
		return noWitness
	case slices.ContainsFunc(moves, func(m admit.Move) bool { return slices.Contains(onTrial, m.From()) }):
		return retrying
	case state != ready:
		return notReady
	case workload.Kind == "Deployment":
		return readyDeployment
	}
	return readyOther
}
