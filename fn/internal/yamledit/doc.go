// Package yamledit edits YAML and JSON without disturbing the text around the
// edit.
//
// [Parse] gives immutable trees. [Node.With] and [Node.WithItems] make changed
// copies, and [Stream.Render] compares those with the originals, by value, and
// splices the differences into the original bytes. Existing keys never move, and
// new lines follow the indentation and line ends around them. Rendering the
// opposite change later gives the original bytes back.
//
// JSON and common YAML have quick parsers here. kyaml's reads all other YAML,
// and words the syntax errors.
//
// # Aliases
//
// Trees hold no aliases or merge keys, only the values that they stand for, so
// an edit in one place cannot reach another. Render keeps an alias wherever the
// wanted value still equals its anchor's. Elsewhere it writes the value out with
// a mark, and puts the alias back when the two agree again:
//
//	base: &base
//	  image: nginx
//	copy: # berth: was *base
//	  image: nginx@sha256:…
//	merged:
//	  <<: *base
//	  image: nginx@sha256:… # berth: overrides <<
//	flow: [&berth-1-was-base {image: nginx@sha256:…}]
//
// An override cannot take a merged key away. Where one is unwanted, the merge's
// own alias is written out, without that key. While a value is written out, a
// change to its anchor does not reach it.
//
// # What does not come back
//
// The text is the only memory. A plain scalar that had to be quoted stays quoted
// when its old value returns, and a removed entry returns without its comments
// and spelling. A block scalar that an edit around it would change, as at the end
// of a stream without a final line break, is put in double quotes.
//
// After editing rare syntax, such as a key without a colon, Render reads its
// output back. Should that differ, it encodes the documents concerned afresh.
//
// # Limits
//
// Callers may walk a tree without care, because Parse refuses cyclic aliases,
// nesting deeper than 500, more than 12 million values, aliases that add more
// than 4 million, and input larger than [MaxInput]. Large streams are parsed a
// few documents or items at a time; what cannot be cut up like that may hold 2
// million keys and list entries.
package yamledit
