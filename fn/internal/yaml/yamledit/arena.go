package yamledit

// An arena allocates the nodes of one parse in batches, and shares their keys.
type arena struct {
	nodes []Node
	spare []*Node // room for the children of collections
	keys  map[string]*Node
	count int     // of the nodes that were handed out
	stack []*Node // the children of the open collections
}

const (
	// largestBatch is how many nodes fill one of the allocator's size classes, 8 KiB.
	largestBatch = 170
	// manyChildren is the number from which the children of a collection get a slice of their own.
	manyChildren = 33
	// maxSharedKeys bounds the index of keys, which is of no use if they all differ.
	maxSharedKeys = 1024
)

// batch returns how many nodes to allocate next. It starts low, so that a small
// stream takes little memory.
func (a *arena) batch() int { return min(4+a.count/8, largestBatch) }

func (a *arena) node() *Node {
	if len(a.nodes) == 0 {
		a.nodes = make([]Node, a.batch())
	}
	n := &a.nodes[0]
	a.nodes = a.nodes[1:]
	a.count++
	return n
}

func (a *arena) children(n int) []*Node {
	if n >= manyChildren {
		return make([]*Node, n)
	}
	if len(a.spare) < n {
		a.spare = make([]*Node, n+4*a.batch())
	}
	kids := a.spare[:n:n]
	a.spare = a.spare[n:]
	return kids
}

func (a *arena) push(child *Node) { a.stack = append(a.stack, child) }

// pop returns the children that were pushed since the stack had this length.
func (a *arena) pop(base int) []*Node {
	kids := a.children(len(a.stack) - base)
	copy(kids, a.stack[base:])
	a.stack = a.stack[:base]
	return kids
}

// key returns a copy of k. Ordinary keys with the same text share one node to
// save memory, so their position in the text must not be used.
func (a *arena) key(k *Node) *Node {
	shareable := k.flags == 0 && k.props == nil && k.IsString()
	known := a.keys[k.text()]
	if shareable && known != nil && known.style == k.style {
		return known
	}
	n := a.node()
	*n = *k
	if shareable && len(a.keys) < maxSharedKeys {
		if a.keys == nil {
			a.keys = make(map[string]*Node)
		}
		a.keys[n.text()] = n
	}
	return n
}
