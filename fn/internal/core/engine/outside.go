package engine

import (
	"sync"

	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// outside returns what the job knows beyond its items. It searches the repository once for each
// reference, since many pods share one.
func (j *Job) outside() plan.Outside {
	outside := plan.Outside{AccountSecrets: j.AccountSecrets}
	if j.Repository == nil {
		return outside
	}
	var mu sync.Mutex
	known := map[[4]string][]*resource.Resource{}
	outside.Find = func(group, kind, namespace, name string) []*resource.Resource {
		mu.Lock()
		defer mu.Unlock()
		key := [4]string{group, kind, namespace, name}
		if _, ok := known[key]; !ok {
			known[key] = j.Repository.Find(group, kind, namespace, name)
		}
		return known[key]
	}
	return outside
}
