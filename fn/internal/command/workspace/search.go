package workspace

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/locate"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// FindPolicies gives each unit its policy. Units with the same policy and lock share one.
func (w *Workspace) FindPolicies() {
	w.abort(w.settings.mistakes)
	// The searches go one by one. So the files that they need are first read side by side, into the cache.
	w.forEachActive("Reading units", runtime.GOMAXPROCS(0), func(u *Unit) { w.finder.Cache.Listed(w.searchFor(u).Path) })

	for _, u := range w.units {
		var found locate.Found
		u.policy, found = w.findPolicy(w.searchFor(u))
		u.listsPolicy = found.IsListed && !u.found.IsApart
		w.block(u, found.Results)
		w.refuseOtherSettings(u)
		if u.role != bystander && found.Doc == nil && found.Results == nil {
			w.reportPolicyAbove(u)
		}
	}
	if w.options.Policy == "" && !w.IsRepository() {
		w.refuseSecondPolicy()
	}
}

// policyKey is the same for the units that share a policy.
type policyKey struct {
	doc  *resource.Resource
	lock string
}

func (w *Workspace) findPolicy(search locate.Search) (*policy, locate.Found) {
	found := w.finder.Find(search)
	if found.Results != nil {
		return &policy{lockPath: found.LockPath, results: found.Results}, found
	}
	key := policyKey{doc: found.Doc, lock: files.Resolve(found.LockPath)}
	if w.policies[key] == nil {
		w.policies[key] = &policy{doc: found.Doc, lockPath: found.LockPath}
	}
	return w.policies[key], found
}

// block stops a unit if there are errors in something that it shares with others.
func (w *Workspace) block(u *Unit, results report.Results) {
	if u.role != bystander && results != nil {
		w.results = append(w.results, results...)
		u.isBlocked = true
	}
}

func (w *Workspace) searchFor(u *Unit) locate.Search {
	if !w.IsRepository() {
		return locate.Search{Path: w.mainPath(), LockDir: w.options.Folder()}
	}
	deployed := u.deployedAs()
	return locate.Search{Path: u.name, From: files.Relative(deployed.Dir), LockDir: files.Relative(w.repository.Root)}
}

// mainPath returns the path that decides the policy of a plain command: the first folder, or else
// the first file.
func (w *Workspace) mainPath() string {
	paths := w.options.Paths
	if i := slices.IndexFunc(paths, files.IsDir); i >= 0 {
		return paths[i]
	}
	if i := slices.IndexFunc(paths, func(path string) bool { return path != render.Stdin }); i >= 0 {
		return paths[i]
	}
	return render.Stdin
}

// refuseSecondPolicy keeps a plain command from overlooking the policy of one of its other paths.
func (w *Workspace) refuseSecondPolicy() {
	mainPath := w.mainPath()
	for _, u := range w.active() {
		for _, path := range w.options.Paths {
			if path == mainPath {
				continue
			}
			own := w.finder.Nearest(path)
			if own == "" || u.policy.isIn(own) {
				continue
			}
			u.results.Errorf(report.InvalidConfig, report.InFile(path), "it has a policy of its own, and a run takes one").
				Fix("run the command for each folder, or choose with -c")
		}
	}
}

// reportPolicyAbove speaks up if a unit gets the default policy although a folder above has one.
// That happens outside a git repository, where nothing tells how far up a policy reaches.
func (w *Workspace) reportPolicyAbove(u *Unit) {
	for _, path := range w.options.Paths {
		above := w.finder.Above(locate.FolderOf(path))
		if path == render.Stdin || above == nil {
			continue
		}
		at := report.InFile(above[0])
		if u.found.Compiled && !w.options.Recursive {
			// The default would take the place of the edits that this policy has probably made.
			var results report.Results
			results.Errorf(report.InvalidConfig, at, "berth does not look for a policy above a compiled folder that is in no git repository").
				Fix("pass -c %s to use this one", above[0])
			w.block(u, results)
			return
		}
		w.results.Warnf(report.PolicyAbove, at, "berth does not look for a policy above the folder, so it uses the default, which pins every image").
			Fix("pass -c %s to use this one", above[0])
		return
	}
}

// RequireOnePolicy keeps a plain command to a kustomization's own policy. Such a command has only
// one lock to bring up to date or to check, so of several policies it takes that in berth.yaml, and
// otherwise has the user choose.
func (w *Workspace) RequireOnePolicy() {
	if w.IsRepository() {
		return
	}
	for _, u := range w.active() {
		u.needsOwnPolicy = true
		dir := w.mainPath()
		listed, _ := w.finder.Cache.Listed(dir)
		if w.options.Policy != "" || len(listed) < 2 {
			continue
		}
		beside := w.finder.FindBeside(dir)
		if beside.IsListed {
			u.policy = &policy{doc: beside.Doc, lockPath: beside.LockPath}
			continue
		}
		var names []string
		for _, t := range listed {
			names = append(names, cmp.Or(t.Config.File, t.Config.String()))
		}
		u.results.Errorf(report.InvalidConfig, report.InFile(dir), "it lists several policies (%s)", strings.Join(names, ", ")).
			Fix("choose one with -c")
	}
}

// warnOfUnusedPolicies names each of a repository's policies under the paths that no unit uses or
// extends, such as one in a base. Its author expects it to apply.
func (w *Workspace) warnOfUnusedPolicies() {
	if w.options.Policy != "" || w.results.Failed() {
		return
	}
	for _, r := range w.repository.Resources() {
		if filepath.Base(r.File) != locate.PolicyFile || !r.IsLocal() {
			continue
		}
		path := files.Resolve(r.File)
		isUnderPaths := files.IsWithinAny(path, w.dirs)
		isUsed := w.finder.HasRead(path) || w.repository.ListedBy(path) != ""
		if isUnderPaths && !isUsed {
			w.results.Warnf(report.UnusedPolicy, report.Place{Resource: r}, "no unit uses this policy, since each takes the nearest from its own folder upward").
				Fix("move it to the folder that is deployed")
		}
	}
}

// ownsPolicy reports whether a plain command's paths can be taken for all that their policy is for.
// That is so if the user has named the policy, if the kustomization lists it, or if it lies in a
// folder that the user has named or is in. One that was found further up is for other folders too.
func (w *Workspace) ownsPolicy(u *Unit) bool {
	switch {
	case u.listsPolicy:
		return true
	case slices.ContainsFunc(w.options.Paths, isCompiled):
		return false
	case w.options.Policy != "", u.policy.isDefault():
		return true
	}
	return u.policy.isThatOf(".") || slices.ContainsFunc(w.options.Paths, u.policy.isThatOf)
}
