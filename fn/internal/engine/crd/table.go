package crd

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// table holds the descriptions that Derive has made of public CRDs, for the runs that are not
// given a kind's CRD. The command gentable writes it. Each line has a key, a space and JSON:
//
//	example.com/database {"versions":["v1"],"image":"spec.image"}
//
// It costs nothing until it is searched, and only the lines of a kind that is met are parsed.
//
//go:embed table.txt
var table string

// tableKey returns the key of a kind. It is in lower case, because gentable takes many kinds from
// the names of schema files, which are.
func tableKey(group, kind string) string { return strings.ToLower(group + "/" + kind) }

// TableLine returns the line of the table for a description.
func TableLine(k *config.Kind) string {
	return tableKey(k.Group, k.Kind) + " " + Node(k).With("group", nil).With("kind", nil).JSON() + "\n"
}

// tableEntries holds the descriptions of each key, which are decoded on first use.
var tableEntries = sync.OnceValue(func() map[string][]func() *config.Kind {
	entries := map[string][]func() *config.Kind{}
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		key, text, _ := strings.Cut(line, " ")
		decoded := sync.OnceValue(func() *config.Kind { return mustDecode(key, text) })
		entries[key] = append(entries[key], decoded)
	}
	return entries
})

// FromTable returns the description that was derived from the public CRD of a
// resource's kind and version, or nil.
func FromTable(r *resource.Resource) *config.Kind {
	for _, decoded := range tableEntries()[tableKey(r.Group, r.Kind)] {
		k := decoded()
		if slices.Contains(k.Versions, r.Version) {
			return k
		}
	}
	return nil
}

// mustDecode panics only if the table is broken, which the tests notice.
func mustDecode(key, text string) *config.Kind {
	stream, err := yamledit.Parse(text)
	if err != nil {
		panic(fmt.Sprintf("table.txt: %s: %v", key, err))
	}
	group, kind, _ := strings.Cut(key, "/")
	description := stream.Docs()[0].With("group", yamledit.String(group)).With("kind", yamledit.String(kind))
	var k config.Kind
	if mistakes := strict.Decode(description, &k); mistakes != nil {
		panic(fmt.Sprintf("table.txt: %s: %s", key, mistakes[0]))
	}
	return &k
}
