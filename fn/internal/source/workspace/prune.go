package workspace

import (
	"cmp"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/source/files"
)

// prune drops what no noted run has used, and returns how many images that is.
func (s *lockStore) prune() int {
	before := s.lock.Len()
	s.lock = s.lock.Only(s.changes)
	return before - s.lock.Len()
}

// unseenUsers returns, by the path of each unit's lock, a unit that uses it and was not seen, or "".
func (w *Workspace) unseenUsers() map[string]string {
	unseen := map[string]string{}
	for _, u := range w.units {
		unseen[files.Resolve(u.policy.lockPath)] = ""
	}
	add := func(file string, u *unit) {
		path := files.Resolve(file)
		if earlier, isLock := unseen[path]; isLock {
			unseen[path] = cmp.Or(earlier, u.name)
		}
	}
	for _, u := range w.units {
		if u.role == asked && !u.failed() {
			continue
		}
		add(u.policy.lockPath, u)
		if u.found.Builds == nil {
			continue
		}
		// A base that runs berth may share its lock with other units.
		for _, r := range u.found.Policies() {
			add(r.File, u)
		}
	}
	return unseen
}

// pruneRepository prunes each lock all of whose units have been seen.
func (w *Workspace) pruneRepository() {
	users := w.unseenUsers()
	for _, s := range w.locks {
		place := report.InFile(files.Relative(s.path))
		unseen, used := users[s.path]
		switch {
		case !used:
		case unseen != "":
			w.Results.Warnf(report.Skipped, place,
				"nothing is pruned, since %s uses this lock too, and was not seen: run the command on a folder above all of the lock's units, once they all succeed", unseen)
		case !w.repository.Contains(s.path) && !w.namesLock():
			w.Results.Warnf(report.Skipped, place, "nothing is pruned, since folders that were not seen may use this lock too: pass -R, and name the folder that holds it")
		default:
			w.Dropped += s.prune()
		}
	}
}

// dropReplaced drops the entries that this run has replaced with a manual or a scheduled one, from
// each lock all of whose units have been seen. Their digests would return with the old rule.
func (w *Workspace) dropReplaced() {
	users := w.unseenUsers()
	for _, s := range w.locks {
		unseen, used := users[s.path]
		if used && unseen == "" && s.lock.HasFile() && w.repository.Contains(s.path) {
			before := s.lock.Len()
			s.lock = s.lock.WithoutReplaced(s.changes, s.before)
			w.Dropped += before - s.lock.Len()
		}
	}
}
