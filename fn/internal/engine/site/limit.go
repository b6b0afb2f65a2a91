package site

import (
	"fmt"
)

// maxSites limits the images, containers or pods in one resource. Pods can inherit from each other,
// as the templates of an Argo Workflow do, and that work grows with the square of their number.
const maxSites = 2000

// collect appends to one of the workload's lists, such as s.Images, and ends the search if the
// workload has grown too large. All that a search finds goes through here.
//
// It unwinds the search with a panic, as go/parser does after too many errors, so that no loop
// needs a check of its own. recoverFromMaxSites recovers from it.
func collect[T any](s *search, list *[]T, found T) {
	*list = append(*list, found)
	if s.size() > maxSites {
		s.cutShort = true
		panic("too many sites")
	}
}

// recoverFromMaxSites is deferred by each search, to catch collect's panic and no other.
func (s *search) recoverFromMaxSites() {
	if s.cutShort {
		_ = recover()
	}
}

// size returns the number that maxSites limits.
func (w *Workload) size() int {
	return max(len(w.Images)+len(w.Uneditable), len(w.Containers), len(w.Pods), len(w.Invalid))
}

// checkSize applies the limit to a resource together with those embedded in it.
func checkSize(workloads []*Workload) error {
	total := 0
	for _, w := range workloads {
		total += w.size()
		if w.cutShort || total > maxSites {
			return fmt.Errorf("has more than the %d images, containers or pods that berth handles in one resource", maxSites)
		}
	}
	return nil
}
