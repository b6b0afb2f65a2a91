package engine

import (
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/oci/imageref"
)

// outsideAccounts returns a function that finds the pull secrets of a ServiceAccount which is
// not among the items. It looks for each account once.
func (j *Job) outsideAccounts() func(namespace, name string) []string {
	var mu sync.Mutex
	known := map[[2]string][]string{}
	return func(namespace, name string) []string {
		mu.Lock()
		defer mu.Unlock()
		key := [2]string{namespace, name}
		if _, ok := known[key]; !ok {
			known[key] = j.findAccount(namespace, name)
		}
		return known[key]
	}
}

func (j *Job) findAccount(namespace, name string) []string {
	if j.Repository != nil {
		if accounts := j.Repository.Find("", "ServiceAccount", namespace, name); accounts != nil {
			// What fills a placeholder in for the account's unit may not do so for this one.
			return slices.DeleteFunc(plan.PullSecretsOf(accounts), imageref.IsPlaceholder)
		}
	}
	if j.AccountSecrets != nil {
		return j.AccountSecrets(namespace, name)
	}
	return nil
}
