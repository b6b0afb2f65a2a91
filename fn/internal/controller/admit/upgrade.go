package admit

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// UpgradedRecord returns a stored object's record in the present format. It returns "" if the record has
// that format already, or if its upgrade would change anything else in the object.
//
// It also leaves a record with another policy's edits. That one stands in somebody's manifests,
// and their deployer would put it back.
func (a Admitter) UpgradedRecord(stored *resource.Resource) string {
	undone, wasOld := undoStored(stored).Upgraded()
	isForeign := func(e record.Edit) bool { return !isPolicyEdit(e, a.policyName()) }
	if !wasOld || undone.Missing != nil || slices.ContainsFunc(undone.Edits, isForeign) {
		return ""
	}
	upgraded, err := undone.Apply()
	if err != nil {
		return ""
	}
	text := fieldpath.Text(recordAt(upgraded).Node)
	if !yamledit.Equal(upgraded, withAnnotation(stored.Node, record.Annotation, text)) {
		return ""
	}
	return text
}
