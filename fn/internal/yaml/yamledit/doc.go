// Package yamledit edits YAML and JSON without disturbing the text around the
// edit.
//
// [Parse] gives immutable trees. [Node.With] and [Node.WithItems] make changed
// copies, and [Stream.Render] compares those with the originals, by value, and
// splices the differences into the original bytes. Existing keys never move, and
// new lines follow the indentation and line ends around them. Rendering the
// opposite change later gives the original bytes back.
//
// This package has fast parsers of its own for JSON and for common YAML. All
// other YAML, and every syntax error, goes to kyaml's parser, which the comments
// call "the library".
//
// # Aliases
//
// Trees hold no aliases or merge keys, only the values that they stand for, so
// an edit in one place cannot reach another. Render keeps an alias wherever the
// wanted value still equals its anchor's. Elsewhere it writes the value out with
// a "mark", a comment or an anchor that names the alias. By that it puts the
// alias back when the two values are equal again:
//
//	base: &base
//	  image: nginx
//	copy: # berth: was *base #5d41402abc4b
//	  image: nginx@sha256:…
//	merged:
//	  <<: *base
//	  image: nginx@sha256:… # berth: overrides << #7d793037a076
//	flow: [&berth-1-5d41402abc4b-was-base {image: nginx@sha256:…}]
//
// YAML has no way to remove a merged key. To remove one, Render replaces the
// merge's alias with a copy that lacks the key.
//
// A [Follower] gives a copy the value that its anchor has since been given. The
// checksums in the mark tell that case from one where the copy itself was changed.
//
// # Edits that cannot be undone byte for byte
//
// Nothing but the text is kept between runs. So a plain scalar that had to be
// quoted stays quoted when its old value returns, and a removed entry returns
// without its comments and spelling. A block scalar is put in double quotes if an
// edit next to it would change its value, as adding a line after the last one of
// a stream without a final line break would.
//
// After editing rare syntax, such as a key without a colon, Render reads its
// output back. Should that differ, it encodes the documents concerned afresh.
//
// # Limits
//
// Callers may recurse over a tree freely, because Parse refuses cyclic aliases,
// nesting deeper than 500, more than 12 million values, aliases that add more
// than 4 million, and input larger than [MaxInput]. Large streams are parsed a
// few documents or items at a time; what cannot be cut up like that may hold 2
// million keys and list entries.
package yamledit
