package site

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

//go:embed catalog/*.yaml
var catalogFiles embed.FS

// catalog holds the built-in descriptions. In its files, kinds and embedded have the schema of
// the policy's fields of those names.
type catalog struct {
	kinds     []catalogKind
	Embedded  []config.Embedded `json:"embedded"`
	Operators []operator        `json:"operators"`
	HandedOn  []handOver        `json:"handedOn"`
	Variables []parsedVariable  `json:"parsedVariables"`
}

// operator describes a program that needs special care, and is recognised by its image.
type operator struct {
	Match imageref.Pattern `json:"match" jsonschema:"required"`
	// UnlessEnv and UnlessArg name a variable or flag. The entry does not apply to a container
	// that sets it.
	UnlessEnv string `json:"unlessEnv"`
	UnlessArg string `json:"unlessArg"`
	// OneColon says why the program breaks if its own image has a digest or a port, that is,
	// any colon but the tag's.
	OneColon string `json:"oneColon"`
	// Implicit is a warning that the program starts an image which no manifest names.
	Implicit string `json:"implicit"`
}

// catalogKind is an entry of the catalog's kinds. It is decoded when a resource first needs
// it, because decoding them all would slow down start-up.
type catalogKind struct {
	group, kind string
	decoded     func() *config.Kind
}

var builtin = sync.OnceValue(func() *catalog {
	var all catalog
	names, _ := fs.Glob(catalogFiles, "catalog/*.yaml")
	for _, name := range names {
		data, _ := catalogFiles.ReadFile(name)
		stream, err := yamledit.Parse(data)
		if err != nil {
			panic(fmt.Sprintf("%s: %v", name, err))
		}
		file := stream.Docs()[0]
		for _, n := range file.Get("kinds").Items() {
			decoded := sync.OnceValue(func() *config.Kind { return mustDecode[config.Kind](name, n) })
			all.kinds = append(all.kinds, catalogKind{n.Get("group").Text(), n.Get("kind").Text(), decoded})
		}
		rest := mustDecode[catalog](name, file.With("kinds", nil))
		all.Embedded = append(all.Embedded, rest.Embedded...)
		all.Operators = append(all.Operators, rest.Operators...)
		all.Variables = append(all.Variables, rest.Variables...)
		all.HandedOn = append(all.HandedOn, rest.HandedOn...)
	}
	return &all
})

// mustDecode panics only if the embedded files are broken, which the tests notice.
func mustDecode[T any](file string, n *yamledit.Node) *T {
	var value T
	strict.Decode(n, &value, func(field, format string, args ...any) {
		panic(fmt.Sprintf("%s:%d: %s: %s", file, n.Line(), field, fmt.Sprintf(format, args...)))
	})
	return &value
}

// describing returns the catalog's entries for a resource's kind.
func (c *catalog) describing(r *resource.Resource) []*config.Kind {
	var found []*config.Kind
	for _, k := range c.kinds {
		if imageref.Glob(k.kind, r.Kind) && imageref.Glob(k.group, r.Group) && describes(k.decoded(), r) {
			found = append(found, k.decoded())
		}
	}
	return found
}

// describing returns the policy's entries for a resource's kind.
func (f *Finder) describing(r *resource.Resource) []*config.Kind {
	var found []*config.Kind
	for i := range f.kinds {
		if describes(&f.kinds[i], r) {
			found = append(found, &f.kinds[i])
		}
	}
	return found
}

func describes(k *config.Kind, r *resource.Resource) bool {
	return imageref.Glob(k.Kind, r.Kind) && imageref.Glob(k.Group, r.Group) && (k.Versions == nil || slices.Contains(k.Versions, r.Version))
}
