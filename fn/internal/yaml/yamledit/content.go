package yamledit

import "unsafe"

// A content is a string or a slice of nodes, and never both. Nodes are most of the memory
// of a large run, and a field for each of the two would make a Node 72 bytes instead of 48.
// log/slog packs its Value in the same way.
//
// Only the methods in this file may touch the fields. They keep isKids in step with data,
// so that the wrong getter returns nothing instead of misreading memory.
type content struct {
	data   unsafe.Pointer // the first byte, or the first element
	length uint32
	isKids bool
}

// text returns a scalar's value or a null's spelling.
func (c *content) text() string {
	if c.isKids {
		return ""
	}
	return unsafe.String((*byte)(c.data), c.length)
}

// kids returns a sequence's elements, or a mapping's pairs. The slice has no spare capacity.
func (c *content) kids() []*Node {
	if !c.isKids {
		return nil
	}
	return unsafe.Slice((**Node)(c.data), c.length)
}

func textContent(text string) content {
	return content{data: unsafe.Pointer(unsafe.StringData(text)), length: uint32(len(text))}
}

func kidsContent(kids []*Node) content {
	return content{data: unsafe.Pointer(unsafe.SliceData(kids)), length: uint32(len(kids)), isKids: true}
}
