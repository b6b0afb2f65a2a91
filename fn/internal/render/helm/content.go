package helm

// By default Flux packages a chart in Git again only when its version changes. A cluster then keeps
// the content that it first saw under that version, whereas a new cluster gets the present one. So the
// lock remembers the first content of each version.

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/chart"
)

// checkContent compares a chart in Git with the lock, and notes the entry that the lock is to have.
func (j *job) checkContent(f files) {
	if !j.Source.IsInGit() || j.Source.ByRevision {
		return
	}
	entry := j.contentEntry(f)
	first := j.Lock.Chart(entry.ChartKey)
	switch {
	case first == nil && j.LockBinds:
		j.notSeen(chart.Errorf(report.UnlockedContent, "the chart %s is not in the lock, so berth cannot tell whether it has changed without a new version", entry.ChartKey).
			Fix("run `berth compile` or `berth lock`"))
	case first != nil && first.Digest != entry.Digest:
		j.notSeen(chart.Errorf(report.UnversionedChange, "the chart %s has changed without a new version, so a cluster may run either content", entry.ChartKey).
			Fix("give it a new version, or set `reconcileStrategy: Revision`; if no cluster has had this version, delete it from the lock"))
		entry = *first
	}
	j.rendered.Archives = append(j.rendered.Archives, entry)
}

// contentEntry returns the lock's entry for the files of a chart.
func (j *job) contentEntry(f files) lock.Chart {
	version := f.metadata().Version
	key := lock.ChartKey{Chart: "./" + within(j.Source.Name), Requested: version}
	if j.Source.Kind == chart.Git {
		key.Chart = j.Source.Key().Chart + "//" + within(j.Source.Name)
	}
	// The values files are a part of what Flux packages.
	if len(j.Source.ValuesFiles) > 0 {
		key.Requested += " with " + strings.Join(j.Source.ValuesFiles, ", ")
	}
	return lock.Chart{ChartKey: key, Version: version, Digest: f.digest()}
}

// digest returns a hash of the files that decide what a chart renders. It is the same in a checkout
// with Windows line ends, or with the hidden files that editors leave behind.
func (f files) digest() string {
	digester := digest.SHA256.Digester()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		isHidden := strings.HasPrefix(path.Base(name), ".") && path.Base(name) != ignoreFile
		if isHidden || isManual(name) {
			continue
		}
		content := bytes.ReplaceAll(f[name], []byte("\r\n"), []byte("\n"))
		fmt.Fprintf(digester.Hash(), "%q %d\n%s", name, len(content), content)
	}
	return digester.Digest().String()
}
