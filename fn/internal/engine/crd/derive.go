package crd

import (
	"errors"
	"fmt"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/engine/fieldname"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Limits on a schema. YAML aliases can make a small file a very large schema.
const (
	maxDepth    = 128
	maxWidth    = 2_000 // the fields of one object
	maxFields   = 250_000
	maxFindings = 5_000
)

// Derive describes the resources that an OpenAPI v3 schema admits. The caller
// names the group, kind and version. The description is nil if the schema shows
// no sign of pods.
func Derive(openAPIV3Schema *yamledit.Node) (*config.Kind, error) {
	if openAPIV3Schema.Kind() != yamledit.Mapping {
		return nil, errors.New("there is no schema")
	}
	var w walker
	if err := w.walk(schema{Node: openAPIV3Schema}, place{}); err != nil {
		return nil, err
	}
	if w.patterns.isExhausted() {
		return nil, errors.New("the patterns of the schema's images are too large")
	}
	if !w.runsPods || w.findings == nil {
		return nil, nil
	}
	return assemble(w.findings), nil
}

// walker visits each object in a schema, and gathers what the rules find in it.
type walker struct {
	findings []finding
	// runsPods says that the kind has some field that only pods have. Without
	// one, an image is mostly that of a virtual machine, or one to watch.
	runsPods bool
	// fieldCount is the number that maxFields limits.
	fieldCount int
	patterns   patternMatcher
}

// walk visits the schema of the value at a place, and those below it.
func (w *walker) walk(s schema, at place) error {
	if s.isImmutable() {
		at.immutable = true
	}
	s = withKubernetesType(s, at)
	w.fieldCount += 1 + s.Get("properties").Len()
	if err := w.checkLimits(s, at); err != nil {
		return err
	}
	switch {
	case at.isRoot():
		return w.walkObject(newObject(s), at)
	case s.hasType("array"):
		return w.walk(s.items(), at.enterElements(everyItem))
	case s.mapValues().exists():
		return w.walk(s.mapValues(), at.enterElements(everyKey))
	}
	return w.walkObject(newObject(s), at)
}

func (w *walker) checkLimits(s schema, at place) error {
	switch {
	case at.depth() > maxDepth:
		return fmt.Errorf("the schema is nested more than %d deep", maxDepth)
	case max(s.Len(), s.Get("properties").Len(), s.Get("required").Len()) > maxWidth:
		return fmt.Errorf("the schema has an object with more than %d fields", maxWidth)
	case w.fieldCount > maxFields:
		return fmt.Errorf("the schema has more than %d fields", maxFields)
	case len(w.findings) > maxFindings:
		return fmt.Errorf("the schema has more than %d images and settings", maxFindings)
	}
	return nil
}

func (w *walker) walkObject(o object, at place) error {
	w.runsPods = w.runsPods || o.showsPods()
	w.findings = append(w.findings, o.findings(at, &w.patterns)...)
	for key, field := range o.fields() {
		if field.hasType("string") || hasNoPodsBelow(key, at) {
			continue
		}
		// Containers and volumes have nothing more to find, and are a large part of most schemas.
		if kubernetesListIn(key, field) != "" {
			continue
		}
		if err := w.walk(field, at.enterField(o, key, field)); err != nil {
			return err
		}
	}
	return nil
}

// hasNoPodsBelow reports whether no pod is described below a key of the object at a place. The
// image in rbd is a Ceph disk, that in output is being built, and the pull secrets in
// serviceAccount are no pod's own.
func hasNoPodsBelow(key string, at place) bool {
	switch key {
	case "status", "rbd", "output", "serviceAccount":
		return true
	case "metadata":
		return at.isRoot()
	}
	return fieldname.IsFilter(key)
}
