package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Reader collects manifests. It reads a file once even if several links lead to it.
// The zero value is ready to use.
type Reader struct {
	Files []*File
	// Errors are the files that should be manifests and cannot be read.
	Errors []error
	// Templates are the files, and Kustomizations the folders, that were passed over because their
	// resources have to be rendered first.
	Templates, Kustomizations []string
	// Charts are the folders of Helm charts, whose templates were not read. The
	// subcharts within them are not listed.
	Charts []string

	seen map[string]bool
}

// Skip keeps a file from being read later.
func (r *Reader) Skip(path string) { r.markSeen(path) }

// markSeen notes a file or a folder as read, and reports whether it had not been seen before.
func (r *Reader) markSeen(path string) (isNew bool) {
	if r.seen == nil {
		r.seen = map[string]bool{}
	}
	path = Resolve(path)
	isNew = !r.seen[path]
	r.seen[path] = true
	return isNew
}

// Add reads a file, or the manifests in and below a folder.
func (r *Reader) Add(path string) {
	if IsDir(path) {
		r.addFolder(path, false)
	} else if r.markSeen(path) {
		r.Keep(Read(path))
	}
}

// Keep adds a file that was read elsewhere, or the error of doing so.
func (r *Reader) Keep(f *File, err error) {
	if err != nil {
		r.Errors = append(r.Errors, err)
	} else {
		r.Files = append(r.Files, f)
	}
}

// addFolder reads the manifests in and below a folder. inChart says that a folder above is a Helm chart.
func (r *Reader) addFolder(dir string, inChart bool) {
	if !r.markSeen(dir) {
		return // This also ends a cycle of links.
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.addError(failure(dir, err))
	}
	isChart := IsChart(dir)
	if isChart && !inChart {
		r.Charts = append(r.Charts, dir)
	}
	for _, entry := range entries {
		isHidden := strings.HasPrefix(entry.Name(), ".")
		isChartTemplates := isChart && entry.Name() == "templates"
		if !isHidden && !isChartTemplates {
			r.addEntry(filepath.Join(dir, entry.Name()), inChart || isChart)
		}
	}
}

// addEntry reads one file or subfolder of a folder. It follows links.
func (r *Reader) addEntry(path string, inChart bool) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		if IsKustomization(path) {
			r.Kustomizations = append(r.Kustomizations, path)
		} else {
			r.addFolder(path, inChart)
		}
		return
	}
	if !HasManifestExtension(path) && filepath.Base(path) != "Kptfile" {
		return
	}
	if err != nil {
		r.addError(failure(path, err))
		return
	}
	if info.Mode().IsRegular() && r.markSeen(path) {
		r.AddFound(path)
	}
}

func (r *Reader) addError(err error) { r.Errors = append(r.Errors, err) }

// IsChart reports whether a folder is that of a Helm chart.
func IsChart(dir string) bool { return Exists(filepath.Join(dir, "Chart.yaml")) }

// HoldsManifests reports whether `kubectl apply -f` would find a resource for a cluster in a folder itself.
func HoldsManifests(dir string) bool {
	entries, _ := os.ReadDir(dir) // kubectl finds nothing in a folder that cannot be read either.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		if !HasManifestExtension(entry.Name()) {
			return false
		}
		f, err := Read(filepath.Join(dir, entry.Name()))
		return err == nil && f.IsForCluster()
	})
}
