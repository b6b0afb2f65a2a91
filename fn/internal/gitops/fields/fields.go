// Package fields accounts for every field of the objects that say what is deployed.
//
// The files in tables have the spec of each kind, with one of four things for each field:
//
//   - "followed": berth does what the tool does with it.
//   - "harmless": it makes no difference to images and pods.
//   - "elsewhere": other code judges all that is in it, as that for Applications does a template.
//   - Any other text: berth does not follow the field, and the text says what it does. A remedy may
//     follow after a colon.
//
// What an object deploys is not seen if it uses a field of the last sort, or one that its table lacks.
// So a field that a tool adds cannot pass unnoticed.
package fields

import (
	"cmp"
	"embed"
	"io/fs"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const (
	followed  = "followed"
	harmless  = "harmless"
	elsewhere = "elsewhere"
)

//go:embed tables/*.yaml
var tableFiles embed.FS

// tables returns the table of each kind's spec. A document has a group, a kind and a spec.
var tables = sync.OnceValue(func() map[gitops.Kind]*yamledit.Node {
	all := map[gitops.Kind]*yamledit.Node{}
	// The files are embedded, and a test reads each table.
	names, _ := fs.Glob(tableFiles, "tables/*.yaml")
	for _, name := range names {
		data, _ := tableFiles.ReadFile(name)
		stream, _ := yamledit.Parse(data)
		for _, doc := range stream.Docs() {
			all[gitops.Kind{Group: doc.Get("group").Text(), Name: doc.Get("kind").Text()}] = doc.Get("spec")
		}
	}
	return all
})

// Use is a field that an object uses, and that berth does not follow.
type Use struct {
	Field   string
	Problem *problem.Error
}

// Unfollowed returns the fields of an object's spec that are neither followed nor harmless.
func Unfollowed(object *resource.Resource) []Use {
	table := tables()[gitops.KindOf(object)]
	if table == nil {
		return nil
	}
	return unfollowedAt(fieldpath.Root(object.Node).Key("spec"), table)
}

// Warnings returns one for each field that Unfollowed does.
func Warnings(object *resource.Resource) report.Results {
	var warnings report.Results
	for _, use := range Unfollowed(object) {
		warnings.Warnf(report.UnfollowedField, report.Place{Resource: object, Field: use.Field}, "%v", use.Problem)
	}
	return warnings
}

// unfollowedAt returns the uses at and below a place, given its entry in the table. The entry of a
// list describes each of its items.
func unfollowedAt(at *fieldpath.Path, entry *yamledit.Node) []Use {
	switch {
	case at.Node == nil || at.Node.Kind() == yamledit.Null:
		return nil
	case entry == nil:
		why := problem.Errorf("berth does not know the field %s, and so cannot tell what it changes", at).Fix("correct its name, or remove it")
		return []Use{{Field: at.String(), Problem: why}}
	case entry.Text() == followed || entry.Text() == harmless || entry.Text() == elsewhere:
		return nil
	case entry.IsString() && gitops.IsZero(at.Node):
		return nil
	case entry.IsString():
		does, remedy, _ := strings.Cut(entry.Text(), ": ")
		why := problem.Errorf("berth does not follow the field %s, which %s", at, problem.Words(does)).
			Fix("%s", problem.Words(cmp.Or(remedy, "remove it")))
		return []Use{{Field: at.String(), Problem: why}}
	}

	var uses []Use
	for _, item := range at.Items() {
		uses = append(uses, unfollowedAt(item, entry)...)
	}
	for key := range at.Node.Fields() {
		uses = append(uses, unfollowedAt(at.Key(key), entry.Get(key))...)
	}
	return uses
}
