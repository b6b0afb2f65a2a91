package controller

// This file is the first step of a pass of the schedule. It lists all workloads, and finds those
// that are due: they have a pin whose tag points to a newer build, or an image that lacks its pin.

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// concurrentChecks bounds the workloads that wait for registries at once.
const concurrentChecks = 16

var namespaceKind = admit.Kind{APIVersion: "v1", Kind: "Namespace", Resource: "namespaces"}

// surveyResult is what a survey has found.
type surveyResult struct {
	// seen counts all workloads.
	seen int

	// mu guards the rest while the checks run.
	mu  sync.Mutex
	due []candidate
	// unpinned counts the workloads with an image that should have a digest and has none.
	unpinned int
}

// survey checks each workload that the webhook is called for, and fills in p.evidence. It returns an
// error if any list has failed. The result is then incomplete.
func (p pass) survey(ctx context.Context) (*surveyResult, error) {
	covered, err := p.readCoverage(ctx)
	if err != nil {
		return nil, err
	}
	found := new(surveyResult)
	var checks errgroup.Group
	checks.SetLimit(concurrentChecks)
	// visit is called for one workload at a time, and the concurrent checks do not use the evidence.
	// The evidence therefore needs no lock.
	visit := func(workload *resource.Resource) {
		found.seen++
		hasOwner := admit.ControllerOf(workload) != nil
		isBeingDeleted := metadataField(workload, "deletionTimestamp") != ""
		if !covered.includes(workload) || hasOwner || isBeingDeleted {
			return
		}
		id := idOf(workload)
		p.observeAndUpdateNote(ctx, workload, p.unfinished[id])
		onTrial := p.evidence.trials[id].builds
		checks.Go(func() error {
			p.upgradeRecord(ctx, workload)
			p.surveyOne(ctx, workload, onTrial, found)
			return nil
		})
	}
	var failures []error
	for _, kind := range admit.Kinds {
		if kind.Scheduled {
			failures = append(failures, p.api.forEach(ctx, kind, metav1.NamespaceAll, visit))
		}
	}
	_ = checks.Wait() // No check returns an error.
	return found, errors.Join(failures...)
}

// upgradeRecord rewrites a record of an earlier format. That restarts nothing, since the record is not in
// the pods' template. If it fails, the old record serves as well until the next pass.
func (p pass) upgradeRecord(ctx context.Context, workload *resource.Resource) {
	text := p.admitter(workload).UpgradedRecord(workload)
	if text == "" {
		return
	}
	_, err := p.api.annotate(ctx, workload, map[string]*string{record.Annotation: &text})
	if err != nil && !apierrors.IsConflict(err) && !isShuttingDown(ctx) {
		slog.Warn("the record keeps its earlier format", "workload", workload.String(), "error", err)
	}
}

// surveyOne looks up a workload's images, reports any failure, and adds the workload to found.
// onTrial are the builds of the workload's unfinished rollout.
func (p pass) surveyOne(ctx context.Context, workload *resource.Resource, onTrial []admit.Build, found *surveyResult) {
	isUnpinned := p.admitter(workload).IsUnpinned(ctx, workload)
	moves, results := p.findDueMoves(ctx, workload)
	p.reportFailedCheck(ctx, workload, results)
	for i := range moves {
		// Old is a slice of the text of a whole page of workloads, and would keep that in memory.
		moves[i].Old = strings.Clone(moves[i].Old)
	}

	found.mu.Lock()
	defer found.mu.Unlock()
	if isUnpinned {
		found.unpinned++
	}
	if moves != nil {
		found.due = append(found.due, candidate{id: idOf(workload), moves: moves, rank: rankOf(workload, moves, onTrial)})
	}
}

// coverage says which workloads the webhook's selectors match. The schedule skips all others,
// because only the webhook moves pins, and a refresh of those would never reach it.
type coverage struct {
	namespaces map[string]bool
	objects    labels.Selector
}

func (c coverage) includes(workload *resource.Resource) bool {
	return c.namespaces[workload.Namespace] && c.objects.Matches(workload.Labels)
}

// readCoverage lists the namespaces, and applies the webhook's namespaceSelector to them.
func (p pass) readCoverage(ctx context.Context) (coverage, error) {
	webhook := p.webhooks().find(workloadsWebhook)
	if webhook == nil {
		return coverage{}, fmt.Errorf("the webhook %s is gone", workloadsWebhook)
	}
	// The conversions cannot fail, because the API server has validated both selectors. It has also
	// replaced a missing selector with an empty one, which matches everything.
	namespaceSelector, _ := metav1.LabelSelectorAsSelector(webhook.NamespaceSelector)
	objectSelector, _ := metav1.LabelSelectorAsSelector(webhook.ObjectSelector)
	covered := coverage{namespaces: map[string]bool{}, objects: objectSelector}
	err := p.api.forEach(ctx, namespaceKind, "", func(namespace *resource.Resource) {
		covered.namespaces[strings.Clone(namespace.Name)] = namespaceSelector.Matches(namespace.Labels)
	})
	return covered, err
}

func (p pass) admitter(workload *resource.Resource) admit.Admitter {
	return p.revision.admitter(p.cache, p.api, workload)
}

// findDueMoves returns the moves that a refresh of the workload would make. There are none if the
// workload is paused, or if the webhook would deny the refresh.
func (p pass) findDueMoves(ctx context.Context, workload *resource.Resource) ([]admit.Move, report.Results) {
	if isPaused(workload) {
		return nil, nil
	}
	moves, results := p.admitter(workload).DueMoves(ctx, workload)
	if results.Failed() {
		return nil, results
	}
	return moves, results
}
