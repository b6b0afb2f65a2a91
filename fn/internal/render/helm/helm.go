// Package helm renders a chart as Flux's helm-controller or Argo CD's repo-server would.
//
// It fetches charts through berth's registry client, because `helm pull` chooses other versions
// than Flux does, and cannot fetch a tag such as latest. Only `helm template` is left to
// the helm program, which gets a private folder and the values on its standard
// input, and so has no reason to open a connection.
package helm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"io/fs"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/oci"
	"berth.fn/berth/fn/internal/oci/registry"
	"berth.fn/berth/fn/internal/render/chart"
)

// Client holds what the renderers of one command share, so that a chart is
// fetched once however many policies, units and releases use it. It remembers
// failures too, so it is not for a program that keeps running.
type Client struct {
	pool    *oci.Pool
	program func() (string, error)
	logins  func() *logins
	// slots has room for as many runs of helm as there are processors.
	slots chan struct{}

	indexes  memo.Map[fetchKey[string], outcome[index]]
	choices  memo.Map[fetchKey[lock.ChartKey], outcome[lock.Chart]]
	archives memo.Map[fetchKey[lock.Chart], outcome[[]byte]]
	charts   memo.Map[lock.Chart, outcome[files]]
	trees    memo.Map[string, outcome[fs.FS]] // by digest
	renders  memo.Map[[sha256.Size]byte, outcome[rendering]]
}

// NewClient reads and runs nothing until a release is rendered. Give it the pool that looks up
// the images, so that charts and images share each host's connections and limits.
func NewClient(pool *oci.Pool) *Client {
	c := &Client{
		pool:    pool,
		program: sync.OnceValues(func() (string, error) { return exec.LookPath("helm") }),
		slots:   make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	c.logins = sync.OnceValue(c.readLogins)
	return c
}

// Renderer returns the renderer for a policy. root is the top of the Git repository.
func (c *Client) Renderer(spec *config.Spec, root string) chart.Renderer {
	return &renderer{
		Client:  c,
		options: options{Charts: spec.Charts, Root: root, Registries: spec.Registries, Timeout: spec.Timeout.Duration},
		network: c.pool.Registry(spec),
	}
}

// options are the settings of one policy.
type options struct {
	config.Charts
	// Root is the top of the Git repository, for charts that are paths in it.
	Root       string
	Registries config.Registries
	// Timeout bounds each fetch, and each run of helm.
	Timeout time.Duration
}

type renderer struct {
	*Client
	options
	network *registry.Client
}

// job is a release on its way through the renderer.
type job struct {
	*renderer
	chart.Request
	cluster  cluster
	rendered chart.Rendered
}

// newJob returns a job in which what the deployer states of the cluster replaces what the policy does.
func (r *renderer) newJob(request chart.Request) *job {
	own := *r
	if request.Release != nil && request.Template != nil {
		own.KubeVersion = cmp.Or(request.Template.KubeVersion, r.KubeVersion)
	}
	return &job{renderer: &own, Request: request}
}

// Open implements chart.Renderer.
func (r *renderer) Open(ctx context.Context, request chart.Request, source chart.Source) (chart.Opened, *chart.Error) {
	j := r.newJob(request)
	if source.Kind == chart.Git {
		return j.fetchTree(ctx, source)
	}
	fetched, archive, err := j.fetchChart(ctx, source)
	if err != nil {
		return chart.Opened{}, err
	}
	return chart.Opened{Files: fetched.asFS(), Archive: *archive}, nil
}

// Render implements chart.Renderer.
func (r *renderer) Render(ctx context.Context, request chart.Request) (*chart.Rendered, *chart.Error) {
	if _, err := r.program(); err != nil {
		return nil, chart.Errorf(report.Unsupported, "its chart cannot be rendered, since helm is not on the PATH, as in berth's container").
			Fix("install Helm, or turn charts.render off")
	}
	j := r.newJob(request)
	loaded, err := j.load(ctx)
	if err != nil {
		return nil, err.At(j.Source.Field)
	}
	j.cluster = j.knownCluster(loaded.files)
	output, err := once(&r.renders, j.fingerprint(), func() (rendering, *chart.Error) {
		stable, err := j.renderStably(ctx, loaded)
		if err != nil {
			return rendering{}, err
		}
		return j.addDoubts(ctx, loaded, stable), nil
	})
	if err != nil {
		return nil, err
	}
	if j.Template == nil {
		j.checkContent(loaded.files)
		j.checkCRDFolders(loaded.files)
	}
	j.weighDoubts(output)
	j.Hazards = output.hazards
	j.Hazards.OpenAccounts = loaded.files.openAccounts(output.resources)
	j.rendered.Resources = output.resources
	j.rendered.Floats = append(j.rendered.Floats, output.floats...)
	return &j.rendered, nil
}

// notSeen notes that the cluster may run an image or a pod that is not among the resources.
func (j *job) notSeen(why *chart.Error) { j.rendered.Unseen = append(j.rendered.Unseen, why) }

// fingerprint is the same for two jobs that render the same.
func (j *job) fingerprint() [sha256.Size]byte {
	inputs := struct {
		Release  *chart.Release
		Options  options
		Archives []lock.Chart
		Cluster  cluster
	}{Release: j.Release, Options: j.options, Cluster: j.cluster, Archives: j.rendered.Archives}
	text, _ := json.Marshal(inputs) // The values came from JSON.
	return sha256.Sum256(text)
}

// fetchKey is the key under which a fetch is remembered. It includes the policy's settings
// for the host, so that a failure without a caBundle is not handed to a policy with one.
type fetchKey[K comparable] struct {
	what     K
	caBundle string
	insecure bool
}

// keyOf returns the key for fetching something from a source.
func keyOf[K comparable](r *renderer, source chart.Source, what K) fetchKey[K] {
	settings := r.Registries.Find(imageref.NormalizeHost(source.URL.Host))
	return fetchKey[K]{what: what, caBundle: settings.CABundle, insecure: settings.Insecure}
}

// outcome is a value, or why there is none.
type outcome[V any] struct {
	value V
	err   *chart.Error
}

// once is memo.Map.Get for a computation that can fail.
func once[K comparable, V any](cache *memo.Map[K, outcome[V]], key K, compute func() (V, *chart.Error)) (V, *chart.Error) {
	result := cache.Get(key, func() outcome[V] {
		value, err := compute()
		return outcome[V]{value: value, err: err}
	})
	return result.value, result.err
}
