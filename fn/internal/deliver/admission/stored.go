package admission

// This file reads the table back from the file on disk. A run that sees only some units keeps the entries
// of the others that way.

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// stored is the file on disk.
type stored struct {
	// file is nil if there is none. If it has a merge conflict it is our side, and table has both.
	file        *files.File
	hasConflict bool
	table       table
}

func readStored(path string) (stored, *problem.Error) {
	s := stored{table: *newTable()}
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil && !info.Mode().IsRegular() {
		return s, problem.Errorf("%s is a folder or a symbolic link", path).Fix("remove it, or name another file")
	}
	unreadable := problem.Errorf("%s is not as `berth compile` writes it, and so is not overwritten", path).
		Fix("restore it from version control, remove it, or name another file")

	var sides []*files.File
	if conflict := files.ReadConflict(path); conflict != nil {
		ours, theirs, ok := conflict.Sides()
		if !ok {
			return s, problem.Errorf("%s has a merge conflict, and berth cannot read both sides", path).Fix(files.TakeOneSide)
		}
		sides = []*files.File{theirs, ours}
	} else if f, err := files.Read(path); err == nil {
		sides = []*files.File{f}
	} else {
		return s, unreadable
	}
	for _, side := range sides {
		if len(side.Resources) == 0 || !IsWritten(side.Resources[0]) {
			return s, unreadable
		}
		if format := side.Resources[0].Annotations.Get(files.AdmissionMark); format != formatVersion {
			return s, problem.Errorf("%s has the format %q, which this berth does not know", path, format).Fix("upgrade berth")
		}
		if s.table.read(side.Resources[0]) != nil {
			return s, unreadable
		}
		s.file = side
	}
	s.hasConflict = len(sides) > 1
	return s, nil
}

// IsWritten reports whether a resource is an admission policy that berth has written.
func IsWritten(r *resource.Resource) bool {
	return r.Kind == policyKind.Name && r.Annotations.Has(files.AdmissionMark)
}

// read adds the entries in the variables of a policy. Their literals are YAML as well as CEL.
func (t *table) read(policy *resource.Resource) error {
	var all []error
	for _, v := range policy.Node.Get("spec").Get("variables").Items() {
		literal := []byte(v.Get("expression").Text())
		name := fieldpath.NameOf(v)
		switch unnumbered := strings.TrimRight(name, "0123456789"); {
		case name == "mirrors":
			all = append(all, addTo(t.mirrors, literal))
		case name == "exemptions":
			var exemptions []exemption
			all = append(all, yaml.Unmarshal(literal, &exemptions))
			t.exemptions = append(t.exemptions, exemptions...)
		case unnumbered == "images" && name != unnumbered:
			all = append(all, addTo(t.images, literal))
		case unnumbered == "workloads" && name != unnumbered:
			all = append(all, addTo(t.workloads, literal))
		}
	}
	t.patterns = patternsAmong(t.workloads)
	return errors.Join(all...)
}

func addTo[V any](entries map[string]V, literal []byte) error {
	var read map[string]V
	err := yaml.Unmarshal(literal, &read)
	maps.Copy(entries, read)
	return err
}

// isSameAs compares the YAML values, since git or a formatter may have changed the bytes.
func (s stored) isSameAs(text []byte) bool {
	next, err := files.Parse("", text)
	return err == nil && s.file != nil && !s.hasConflict && slices.EqualFunc(s.file.Nodes(), next.Nodes(), yamledit.Equal)
}

// gives reports whether the file gives the Pods of a workload an image.
func (s stored) gives(r *resource.Resource, slot Slot, image string) bool {
	for _, key := range KeysOf(r) {
		own, isListed := s.table.workloads[key]
		if !isListed {
			own = s.table.workloads[s.table.patternFor(key)]
		}
		if s.table.lookUp(key, own[imageEdits], slot) != image {
			return false
		}
	}
	return true
}

// CheckWritten returns an error unless a file is one that berth has written, and so may remove.
func CheckWritten(path string) *problem.Error {
	_, err := readStored(path)
	return err
}
