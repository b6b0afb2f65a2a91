package engine

import (
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Revert takes the edits of every policy out of the items, with an Undone note
// for each. It needs no engine, since the records say all there is to know.
func Revert(items []*resource.Resource) Outcome {
	planner := Observer().planner // It knows the built-in kinds whose changes a cluster refuses.
	objects := objectsOf(items)
	authored := undoAll(objects)
	inParallel(objects, func(i int, o *object) {
		o.output = authored[i].Node
		o.results = append(o.results, planner.ImmutableWarnings(o.current, o.record, nil)...)
		o.reportUndone(nil)
		o.reportLost()
	})
	return Outcome{}.with(items, objects)
}
