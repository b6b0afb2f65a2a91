package fn

import (
	"fmt"

	sdk "github.com/kptdev/krm-functions-sdk/go/fn"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file converts between the objects of the kpt function SDK and berth's own YAML trees. It
// goes through text, because the SDK's accessors panic on YAML aliases.

// parsedObject is an object of the SDK as berth has parsed it.
type parsedObject struct {
	// stream has one document. It keeps the text, so that an edit keeps comments and layout.
	stream *yamledit.Stream
	// hadOuterAlias says that the object had an alias to an anchor outside it, such as one in
	// another item of the ResourceList. The stream has a copy of the value in its place.
	hadOuterAlias bool
}

func parseObject(object *sdk.KubeObject) (parsedObject, error) {
	root := object.CopyToResourceNode()
	hadOuterAlias := inlineOuterAliases(root.YNode(), map[string]bool{})
	stream, err := yamledit.Parse(sdk.MoveToKubeObject(root).Bytes())
	if err != nil {
		return parsedObject{}, err
	}
	if len(stream.Docs()) != 1 {
		return parsedObject{}, fmt.Errorf("the object encodes to %d documents", len(stream.Docs()))
	}
	return parsedObject{stream: stream, hadOuterAlias: hadOuterAlias}, nil
}

func (p parsedObject) node() *yamledit.Node { return p.stream.Docs()[0] }

// withContent returns an object of the SDK for an edited copy of the node.
func (p parsedObject) withContent(edited *yamledit.Node) (*sdk.KubeObject, error) {
	data, err := p.stream.Render([]*yamledit.Node{edited})
	if err != nil {
		return nil, err
	}
	return sdk.ParseKubeObject(data)
}

// inlineOuterAliases makes a tree valid YAML by itself, and reports whether that changed it. It
// replaces the first alias to each outer anchor with a copy of the anchored value. The copy has
// the anchor, so later aliases refer to it. seenAnchors holds the anchors that precede n.
func inlineOuterAliases(n *yaml.Node, seenAnchors map[string]bool) bool {
	changed := false
	if n.Kind == yaml.AliasNode && n.Alias != nil && !seenAnchors[n.Value] {
		*n = *yaml.CopyYNode(n.Alias)
		changed = true
	}
	seenAnchors[n.Anchor] = true
	for _, child := range n.Content {
		if inlineOuterAliases(child, seenAnchors) {
			changed = true
		}
	}
	return changed
}
