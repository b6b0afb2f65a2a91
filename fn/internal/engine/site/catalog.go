package site

import (
	"embed"
	"fmt"
	"io/fs"
	"sync"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file reads the catalog, berth's built-in knowledge of well-known projects.
// docs/contributing/catalog.md explains the fields of its files.

//go:embed catalog/*.yaml
var catalogFiles embed.FS

// catalog holds the contents of all files in catalog/. In them, "kinds" and "embedded" have the
// schema of the policy's fields of those names.
type catalog struct {
	kinds           []catalogKind
	Embedded        []config.Embedded `json:"embedded"`
	Operators       []operatorEntry   `json:"operators"`
	HandedOn        []handedOnEntry   `json:"handedOn"`
	ParsedVariables []parsedVariable  `json:"parsedVariables"`
}

// catalogKind is an entry of the catalog's list "kinds". It is decoded when a resource first needs
// it, because decoding them all would slow down start-up.
type catalogKind struct {
	// group and kind may have * as a wildcard.
	group, kind string
	decoded     func() *config.Kind
}

// builtinCatalog returns the catalog, which it reads on the first call.
var builtinCatalog = sync.OnceValue(func() *catalog {
	var all catalog
	names, _ := fs.Glob(catalogFiles, "catalog/*.yaml") // Only a malformed pattern is an error.
	for _, name := range names {
		data, _ := catalogFiles.ReadFile(name) // Glob has just listed it.
		all.addFile(name, mustParse(name, data))
	}
	return &all
})

func (c *catalog) addFile(name string, file *yamledit.Node) {
	for _, entry := range file.Get("kinds").Items() {
		c.kinds = append(c.kinds, catalogKind{
			group:   entry.Get("group").Text(),
			kind:    entry.Get("kind").Text(),
			decoded: sync.OnceValue(func() *config.Kind { return mustDecode[config.Kind](name, entry) }),
		})
	}
	rest := mustDecode[catalog](name, file.With("kinds", nil))
	c.Embedded = append(c.Embedded, rest.Embedded...)
	c.Operators = append(c.Operators, rest.Operators...)
	c.HandedOn = append(c.HandedOn, rest.HandedOn...)
	c.ParsedVariables = append(c.ParsedVariables, rest.ParsedVariables...)
}

// describing returns the catalog's descriptions of a resource's kind.
func (c *catalog) describing(r *resource.Resource) []*config.Kind {
	var found []*config.Kind
	for _, k := range c.kinds {
		// Comparing the names first saves decoding the entries of other kinds.
		hasName := imageref.Glob(k.kind, r.Kind) && imageref.Glob(k.group, r.Group)
		if hasName && describes(k.decoded(), r) {
			found = append(found, k.decoded())
		}
	}
	return found
}

//go:embed catalog/discover/exceptions.yaml
var exceptionsFile string

// discoverFile is what the catalog knows of the kinds whose descriptions are inferred.
type discoverFile struct {
	Exceptions         []exception          `json:"exceptions"`
	BuiltInTolerations []builtInTolerations `json:"builtInTolerations"`
}

// discoverCatalog returns the contents of exceptions.yaml. It is separate from builtinCatalog, so
// that most runs never read that file.
var discoverCatalog = sync.OnceValue(func() *discoverFile {
	const name = "exceptions.yaml"
	return mustDecode[discoverFile](name, mustParse(name, exceptionsFile))
})

// mustParse panics only if an embedded file is broken, which the tests notice.
func mustParse[T string | []byte](file string, data T) *yamledit.Node {
	stream, err := yamledit.Parse(data)
	if err != nil {
		panic(fmt.Sprintf("%s: %v", file, err))
	}
	return stream.Docs()[0]
}

// mustDecode panics only if an embedded file is broken, which the tests notice.
func mustDecode[T any](file string, n *yamledit.Node) *T {
	var value T
	if mistakes := strict.Decode(n, &value); mistakes != nil {
		panic(fmt.Sprintf("%s:%d: %s", file, n.Line(), mistakes[0]))
	}
	return &value
}

// mustFindCause panics only if an embedded file is broken, which the tests notice.
func mustFindCause(name string) report.Cause {
	cause, ok := report.CauseNamed(name)
	if !ok {
		panic(fmt.Sprintf("the catalog names the unknown cause %q", name))
	}
	return cause
}
