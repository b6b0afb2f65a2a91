package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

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

// pageSize is how many objects one page of a list has, and so bounds the memory that listing takes.
// An informer is not used, because it would keep every workload in memory for one pass an hour.
const pageSize = "100"

// apiServer makes the controller's requests to Kubernetes. It reads workloads as
// JSON, which is what the engine takes. controller-runtime's client is not used,
// because its discovery requests ignore the deadline of an admission request.
type apiServer struct {
	// client is set up for the core group, v1. newRequest overrides its path for other groups.
	client rest.Interface
}

// newRequest begins a request for a kind of any group.
func (a apiServer) newRequest(method string, kind admit.Kind) *rest.Request {
	root := "/apis"
	if kind.APIVersion == "v1" {
		root = "/api"
	}
	return a.client.Verb(method).AbsPath(root, kind.APIVersion).Resource(kind.Resource).SetHeader("Accept", "application/json")
}

// read fetches an object of the core group, and decodes it. plural is the kind's name in the API's
// paths, such as "secrets".
func (a apiServer) read(ctx context.Context, plural, namespace, name string, into runtime.Object) error {
	return a.client.Get().Resource(plural).Namespace(namespace).Name(name).Do(ctx).Into(into)
}

func (a apiServer) createEvent(ctx context.Context, event *corev1.Event) error {
	return a.client.Post().Resource("events").Namespace(event.Namespace).Body(event).Do(ctx).Error()
}

// get returns the stored object with the type and name of r, or nil if there is none.
func (a apiServer) get(ctx context.Context, r *resource.Resource) (*resource.Resource, error) {
	request := a.newRequest(http.MethodGet, admit.KindOf(r)).Namespace(r.Namespace).Name(r.Name)
	object, err := objectFrom(request.Do(ctx))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// annotationPatch is a JSON merge patch. Its resourceVersion makes the API server refuse it with
// a conflict if the object has changed.
type annotationPatch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations"`
	} `json:"metadata"`
}

// annotate patches a workload's annotations. A nil value removes its annotation. If the workload has
// changed since r was read, the error is a conflict. The result is the workload as it is then
// stored, with any edits that the webhook has made during this request.
func (a apiServer) annotate(ctx context.Context, r *resource.Resource, annotations map[string]*string) (*resource.Resource, error) {
	var patch annotationPatch
	patch.Metadata.ResourceVersion = metadataField(r, "resourceVersion")
	patch.Metadata.Annotations = annotations
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	request := a.newRequest(http.MethodPatch, admit.KindOf(r)).Namespace(r.Namespace).Name(r.Name).
		SetHeader("Content-Type", string(types.MergePatchType)).
		Param("fieldManager", controllerName).
		Body(body)
	return objectFrom(request.Do(ctx))
}

// forEach calls visit for each object of a kind, one at a time. If namespace is "", it lists all
// namespaces.
func (a apiServer) forEach(ctx context.Context, kind admit.Kind, namespace string, visit func(*resource.Resource)) error {
	continueToken := ""
	for {
		request := a.newRequest(http.MethodGet, kind).Namespace(namespace).Param("limit", pageSize).Param("continue", continueToken)
		page, err := objectFrom(request.Do(ctx))
		// The continue token can expire while visit waits for slow registries. The API server's error
		// then holds a new token, which goes on from the same place in a newer state of the list.
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Continue != "" {
			continueToken = status.ErrStatus.Continue
			continue
		}
		if err != nil {
			return fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
		for _, member := range page.Members() {
			visit(member)
		}
		continueToken = metadataField(page, "continue")
		if continueToken == "" {
			return nil
		}
	}
}

func objectFrom(result rest.Result) (*resource.Resource, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	data, _ := result.Raw() // Raw fails only if result.Error does, which has more detail.
	return parseObject(data)
}

var errNoObject = errors.New("it is not an object with an apiVersion and a kind")

// parseObject parses the JSON of one Kubernetes object, or of one list.
func parseObject(data []byte) (*resource.Resource, error) {
	stream, err := yamledit.Parse(data)
	if err != nil {
		return nil, err
	}
	docs := stream.Docs()
	if len(docs) != 1 {
		return nil, errNoObject
	}
	object := resource.New(docs[0])
	if !object.IsKRM() {
		return nil, errNoObject
	}
	return object, nil
}

// metadataField returns a field of an object's metadata as text.
func metadataField(r *resource.Resource, field string) string {
	return fieldpath.Text(r.Node.Get("metadata").Get(field))
}
