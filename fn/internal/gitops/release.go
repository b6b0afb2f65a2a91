package gitops

import (
	"context"
	"io/fs"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Release is a source that a deployer renders by itself, and in which berth can store no edit. That is
// a chart, or a folder of another repository.
type Release struct {
	// Origin is the object that asks for it, and the field that describes the source.
	Origin report.Place
	// Unrendered is the warning for a policy that renders no charts.
	Unrendered *chart.Error
	// Render returns the resources as the deployer applies them.
	Render func(ctx context.Context, tools Tools) ([]*resource.Resource, *chart.Error)
}

// Tools fetch and render for one Release, and keep track of what they have used.
type Tools interface {
	// Open returns the files of a packaged chart or of a commit.
	Open(ctx context.Context, source chart.Source) (fs.FS, *chart.Error)
	// IsLocked reports whether the lock has a source. CanLock reports whether the run could add one.
	IsLocked(source chart.Source) bool
	CanLock() bool
	// Template renders a chart.
	Template(ctx context.Context, release *chart.Release) ([]*resource.Resource, *chart.Error)
	// Build builds a folder of a source with kustomize.
	Build(ctx context.Context, source chart.Source, deployment *kustomize.Deployment) ([]*resource.Resource, *chart.Error)
	// NotSeen notes that the deployer may apply more than Render returns.
	NotSeen(why *chart.Error)
}
