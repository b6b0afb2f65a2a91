package patch

// This file makes the operations of a JSON patch (RFC 6902). Adding a pull policy takes these:
//
//	- {op: test, path: /spec/containers/0/name, value: app}
//	- {op: test, path: /spec/containers/0/imagePullPolicy, value: null}
//	- {op: add, path: /spec/containers/0/imagePullPolicy, value: Always}

import "berth.fn/berth/fn/internal/yaml/yamledit"

// operation is one step of a JSON patch.
type operation struct {
	op, from, path string
	value          *yamledit.Node
}

// endOfList stands in a pointer for the position after a list's last element.
const endOfList = "-"

// operation returns the step that makes an edit.
func (e Edit) operation() operation {
	path := e.place.pointer()
	switch {
	case e.Appends:
		return operation{op: "add", path: path + "/" + endOfList, value: e.Value}
	case e.Value == nil:
		return operation{op: "remove", path: path}
	case e.At.IsSet() || e.place.isItem:
		return operation{op: "replace", path: path, value: e.Value}
	default:
		return operation{op: "add", path: path, value: e.Value}
	}
}

// testedOperations returns the step that makes an edit, after a test of the old value. In
// kustomize, a test for null also passes if the field is absent.
func (e Edit) testedOperations() []operation {
	if e.Appends {
		return []operation{e.operation()}
	}
	old := e.At.Node
	if old == nil {
		old = yamledit.NullAs("null")
	}
	return []operation{{op: "test", path: e.place.pointer(), value: old}, e.operation()}
}

// identityTests returns the tests that recognise a list element: its name or, failing
// that, its other strings, or else whatever recognises the first map inside it.
// An image is never tested, so that its tag can change.
func identityTests(element *place) []operation {
	var tests []operation
	for key, value := range element.at.Node.Fields() {
		isEdited := !yamledit.Equal(value, element.after.Get(key))
		if !value.IsString() || key == "image" || isEdited {
			continue
		}
		test := operation{op: "test", path: fieldPointer(element.pointer(), key), value: value}
		if key == "name" {
			return []operation{test}
		}
		tests = append(tests, test)
	}
	if tests != nil {
		return tests
	}
	for _, inner := range element.children() {
		tests = identityTests(inner)
		if tests != nil {
			return tests
		}
	}
	return nil
}

// lengthTest returns the steps that fail unless a list has its present length. JSON patch
// cannot test that directly, so they append a word and look for it at that index.
func lengthTest(list *place) []operation {
	word := yamledit.String("end of list")
	afterLast := itemPointer(list.pointer(), list.at.Node.Len())
	return []operation{
		{op: "add", path: list.pointer() + "/" + endOfList, value: word},
		{op: "test", path: afterLast, value: word},
		{op: "remove", path: afterLast},
	}
}
