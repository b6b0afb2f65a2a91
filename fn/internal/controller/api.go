package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// pageSize is how many workloads are in memory at once. There is no informer,
// since that would hold them all for the sake of one pass an hour.
const pageSize = "100"

// apiServer makes the controller's requests to Kubernetes. It reads workloads as
// JSON, which is what the engine takes. controller-runtime's client is not used,
// because its discovery requests ignore the deadline of an admission request.
type apiServer struct {
	// client is that of the core group.
	client rest.Interface
}

func (a apiServer) request(verb string, kind admit.Kind) *rest.Request {
	root := "/apis"
	if kind.APIVersion == "v1" {
		root = "/api"
	}
	return a.client.Verb(verb).AbsPath(root, kind.APIVersion).Resource(kind.Resource).SetHeader("Accept", "application/json")
}

// read decodes an object of the core group.
func (a apiServer) read(ctx context.Context, plural, namespace, name string, into runtime.Object) error {
	return a.client.Get().Resource(plural).Namespace(namespace).Name(name).Do(ctx).Into(into)
}

func (a apiServer) createEvent(ctx context.Context, event *corev1.Event) error {
	return a.client.Post().Resource("events").Namespace(event.Namespace).Body(event).Do(ctx).Error()
}

// get returns the stored object with the type and name of r, or nil.
func (a apiServer) get(ctx context.Context, r *resource.Resource) (*resource.Resource, error) {
	object, err := objectFrom(a.request("GET", admit.KindOf(r)).Namespace(r.Namespace).Name(r.Name).Do(ctx))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// annotate sets annotations, and removes those that are nil, unless the workload has
// changed since it was read. It returns the workload as the webhook left it.
func (a apiServer) annotate(ctx context.Context, r *resource.Resource, annotations map[string]*string) (*resource.Resource, error) {
	type change struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations"`
	}
	patch, err := json.Marshal(map[string]change{"metadata": {metadata(r, "resourceVersion"), annotations}})
	if err != nil {
		return nil, err
	}
	return objectFrom(a.request("PATCH", admit.KindOf(r)).Namespace(r.Namespace).Name(r.Name).
		SetHeader("Content-Type", string(types.MergePatchType)).Param("fieldManager", name).Body(patch).Do(ctx))
}

// each visits the objects of a kind in a namespace, or in all if that is "".
func (a apiServer) each(ctx context.Context, kind admit.Kind, namespace string, visit func(*resource.Resource)) error {
	for token := ""; ; {
		page, err := objectFrom(a.request("GET", kind).Namespace(namespace).Param("limit", pageSize).Param("continue", token).Do(ctx))
		// Slow registries can outlast a token. The API server then offers another,
		// which goes on from the same place in a newer state.
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Continue != "" {
			token = status.ErrStatus.Continue
			continue
		}
		if err != nil {
			return fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
		for _, member := range page.Members() {
			visit(member)
		}
		if token = metadata(page, "continue"); token == "" {
			return nil
		}
	}
}

func objectFrom(result rest.Result) (*resource.Resource, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	data, _ := result.Raw()
	return parseObject(data)
}

func parseObject(data []byte) (*resource.Resource, error) {
	stream, err := yamledit.Parse(data)
	if err != nil {
		return nil, err
	}
	if docs := stream.Docs(); len(docs) == 1 && resource.New(docs[0]).IsKRM() {
		return resource.New(docs[0]), nil
	}
	return nil, errors.New("it is not an object with an apiVersion and a kind")
}

func metadata(r *resource.Resource, field string) string {
	return fieldpath.Text(r.Node.Get("metadata").Get(field))
}
