package kustomize

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	kresource "sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/render/files"
)

// texts prints the resources that kustomize builds, and parses them again into berth's nodes.
//
// Printing alone takes kustomize a third of a build. Most resources come out of many builds
// alike, such as the CRDs in a common base, so each distinct one is printed and parsed once.
// The zero value is ready to use.
type texts struct {
	printed memo.Map[digest, printedText]
	// parsed holds nil for a text that is not one Kubernetes object.
	parsed memo.Map[string, *files.File]
}

type printedText struct {
	text string
	err  error
}

// print returns a resource as `kustomize build` prints it.
func (t *texts) print(r *kresource.Resource) (string, error) {
	key := sha256.Sum256(appendNode(nil, r.YNode()))
	p := t.printed.Get(key, func() printedText {
		text, err := r.AsYAML()
		return printedText{text: string(text), err: err}
	})
	return p.text, p.err
}

// appendNode appends an encoding of all that the printing of a node depends on. Unequal nodes give unequal
// bytes, so the hash of the bytes can stand for the node.
func appendNode(out []byte, n *kyaml.Node) []byte {
	if n == nil {
		return append(out, 0) // No kind has this number.
	}
	out = binary.AppendUvarint(out, uint64(n.Kind)+1)
	out = binary.AppendUvarint(out, uint64(n.Style))
	// An alias has the name of its anchor as its value.
	for _, text := range [...]string{n.Tag, n.Value, n.Anchor, n.HeadComment, n.LineComment, n.FootComment} {
		out = binary.AppendUvarint(out, uint64(len(text)))
		out = append(out, text...)
	}
	out = binary.AppendUvarint(out, uint64(len(n.Content)))
	for _, child := range n.Content {
		out = appendNode(out, child)
	}
	return out
}

// parse returns the output of a build as one stream.
func (t *texts) parse(documents []resourceText) (*files.File, error) {
	parts := make([]*files.File, len(documents))
	for i, d := range documents {
		parts[i] = t.parseObject(d.Text)
		if parts[i] == nil {
			return parseTogether(documents) // An error then has its line number in the whole output.
		}
	}
	return files.Concat(parts), nil
}

// parseObject returns the text of one Kubernetes object as a file, and nil for any other text.
func (t *texts) parseObject(text string) *files.File {
	return t.parsed.Get(text, func() *files.File {
		f, err := files.Parse("", []byte(text))
		if err != nil || len(f.Resources) != 1 || !f.Resources[0].IsKRM() {
			return nil
		}
		return f
	})
}

// parseTogether joins the texts into one stream, and parses that.
func parseTogether(documents []resourceText) (*files.File, error) {
	texts := make([][]byte, len(documents))
	for i, d := range documents {
		texts[i] = []byte(d.Text)
	}
	return files.Parse("kustomize's output", bytes.Join(texts, []byte(files.Separator)))
}
