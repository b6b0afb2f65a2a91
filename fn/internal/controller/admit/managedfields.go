package admit

// The API server notes in metadata.managedFields which client, called a field manager, owns each
// field of an object. This file reads that notation. The manager in this example owns the image of
// the container "web":
//
//	manager: kubectl
//	operation: Apply
//	fieldsV1: {"f:spec": {"f:containers": {"k:{\"name\":\"web\"}": {"f:image": {}}}}}

import (
	"fmt"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// managersOf returns the entries of an object's managedFields. The API server has
// brought them up to date with the request before it calls a webhook.
func managersOf(r *resource.Resource) []*yamledit.Node {
	return r.Node.Get("metadata").Get("managedFields").Items()
}

// managedContainer returns the part of a manager's fieldsV1 that is about one container. It returns
// nil if the manager owns nothing in that container.
func (k Kind) managedContainer(manager *yamledit.Node, c container) *yamledit.Node {
	podSpec := managedField(manager.Get("fieldsV1"), k.podSpecKeys...)
	list := managedField(podSpec, c.at.Field())
	return list.Get(fmt.Sprintf(`k:{"name":%q}`, fieldpath.NameOf(c.at.Node)))
}

// managedField descends through fieldsV1 by field names. It returns nil if a field is not listed.
func managedField(fields *yamledit.Node, keys ...string) *yamledit.Node {
	for _, key := range keys {
		fields = fields.Get("f:" + key)
	}
	return fields
}
