package deliver

import (
	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/render/chart"
)

// ChartRequest returns what a renderer needs of the engine's request. It has no Release yet.
func ChartRequest(request engine.RenderRequest) chart.Request {
	locked := func(key lock.ChartKey) (*lock.Chart, *chart.Error) {
		archive, failure := request.Locked(key)
		return archive, (*chart.Error)(failure)
	}
	return chart.Request{Locked: locked, Lock: request.Lock, LockBinds: request.LockBinds, Offline: request.Offline, CRDs: request.CRDs, Sites: request.Sites}
}
