package site

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/strict"
	"berth.fn/berth/fn/internal/yamledit"
)

//go:embed catalog/*.yaml
var catalogFiles embed.FS

// catalog is what berth knows unasked. Kinds and Embedded have the schema of
// the policy's fields of those names.
type catalog struct {
	Kinds     []config.Kind     `json:"kinds"`
	Embedded  []config.Embedded `json:"embedded"`
	Operators []operator        `json:"operators"`
}

// operator is a quirk of a program, which is recognised by its image.
type operator struct {
	Match imageref.Pattern `json:"match" jsonschema:"required"`
	// UnlessEnv and UnlessArg name what does away with the quirk.
	UnlessEnv string `json:"unlessEnv"`
	UnlessArg string `json:"unlessArg"`
	// OneColon says why the program's image may hold no colon but the tag's.
	OneColon string `json:"oneColon"`
	// Implicit says which image it starts that no manifest names.
	Implicit string `json:"implicit"`
}

// builtin panics only if the embedded files are broken, which every test notices.
var builtin = sync.OnceValue(func() *catalog {
	var all catalog
	names, _ := fs.Glob(catalogFiles, "catalog/*.yaml")
	for _, name := range names {
		data, _ := catalogFiles.ReadFile(name)
		stream, err := yamledit.Parse(data)
		if err != nil {
			panic(fmt.Sprintf("%s: %v", name, err))
		}
		var c catalog
		strict.Decode(stream.Docs()[0], &c, func(field, format string, args ...any) {
			panic(fmt.Sprintf("%s: %s: %s", name, field, fmt.Sprintf(format, args...)))
		})
		all.Kinds = append(all.Kinds, c.Kinds...)
		all.Embedded = append(all.Embedded, c.Embedded...)
		all.Operators = append(all.Operators, c.Operators...)
	}
	return &all
})

// describing returns the entries for a resource's kind.
func describing(r *resource.Resource, kinds []config.Kind) []*config.Kind {
	var found []*config.Kind
	for i := range kinds {
		k := &kinds[i]
		if imageref.Glob(k.Kind, r.Kind) && imageref.Glob(k.Group, r.Group) && (k.Versions == nil || slices.Contains(k.Versions, r.Version)) {
			found = append(found, k)
		}
	}
	return found
}
