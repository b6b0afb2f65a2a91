package yamledit

// partSize is how much output is gathered at a time. Parts fit into the memory
// that earlier steps have freed, where one large buffer would add to the peak.
const partSize = 256 << 10

func (r *renderer) openPart() {
	r.out.Reset()
	r.out.Grow(min(3*len(r.src), r.partSize+r.partSize/8))
	r.blocks = r.blocks[:0]
}

// endPart starts a new part with the line that holds pos, if the open one is full.
// pos follows a dash or starts a document, so all block scalars before it have ended.
func (r *renderer) endPart(pos int) {
	if r.out.Len() < r.partSize {
		return
	}
	r.copyTo(pos)
	text := repairBlocks(r.out.String(), r.blocks)
	line := lineStart(text, len(text))
	if r.strictJSON { // Its lines can be endless, and hold no block scalar.
		line = len(text)
	}
	r.parts = append(r.parts, text[:line])
	r.ended += r.out.Len() - len(text[line:])
	r.openPart()
	r.write(text[line:])
}

// written returns how many bytes have been written in all.
func (r *renderer) written() int { return r.ended + r.out.Len() }
