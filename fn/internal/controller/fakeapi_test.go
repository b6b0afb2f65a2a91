package controller

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fakeAPI is as much of an API server as the controller needs for Deployments. It keeps
// resource versions and generations, and calls the webhook for each write.
type fakeAPI struct {
	// admit is the webhook. old is nil for a creation.
	admit func(object, old *appsv1.Deployment) verdict
	// beforePatch, if it is set, is called when a PATCH arrives.
	beforePatch func(name string)

	mu          sync.Mutex
	deployments map[string]*appsv1.Deployment // by name
	secrets     map[string]*corev1.Secret     // by namespace/name
	events      []corev1.Event
	conflicts   int
	// brokenList is a resource whose listing fails, such as "cronjobs".
	brokenList string
}

// The namespaces that exist. The webhook's selector leaves the second out.
const (
	shopNamespace    = "shop"
	leftOutNamespace = "left-out"
)

func (f *fakeAPI) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/namespaces", f.listNamespaces)
	mux.HandleFunc("GET /apis/{group}/v1/{resource}", f.listWorkloads)
	mux.HandleFunc("GET /apis/apps/v1/namespaces/{namespace}/deployments/{name}", f.getDeployment)
	mux.HandleFunc("PATCH /apis/apps/v1/namespaces/{namespace}/deployments/{name}", f.patchDeployment)
	mux.HandleFunc("GET /api/v1/namespaces/{namespace}/secrets/{name}", f.getSecret)
	mux.HandleFunc("GET /api/v1/namespaces/{namespace}/serviceaccounts/{name}", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, corev1.ServiceAccount{})
	})
	mux.HandleFunc("POST /api/v1/namespaces/{namespace}/events", f.createEvent)
	return mux
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has gone.
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	reply(w, int(status.Code), status)
}

func (f *fakeAPI) listNamespaces(w http.ResponseWriter, _ *http.Request) {
	list := corev1.NamespaceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NamespaceList"}}
	for _, name := range []string{shopNamespace, leftOutNamespace} {
		meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}
		list.Items = append(list.Items, corev1.Namespace{ObjectMeta: meta})
	}
	reply(w, http.StatusOK, list)
}

// listWorkloads lists the Deployments. The lists of all other kinds are empty.
func (f *fakeAPI) listWorkloads(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.PathValue("resource") == f.brokenList {
		refuse(w, apierrors.NewInternalError(errors.New("the list is broken")))
		return
	}
	list := appsv1.DeploymentList{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DeploymentList"}, Items: []appsv1.Deployment{}}
	if r.PathValue("resource") == "deployments" {
		for _, name := range slices.Sorted(maps.Keys(f.deployments)) {
			list.Items = append(list.Items, *f.deployments[name])
		}
	}
	reply(w, http.StatusOK, list)
}

func (f *fakeAPI) getDeployment(w http.ResponseWriter, r *http.Request) {
	stored := f.stored(r.PathValue("name"))
	if stored == nil {
		refuse(w, apierrors.NewNotFound(appsv1.Resource("deployments"), r.PathValue("name")))
		return
	}
	reply(w, http.StatusOK, stored)
}

func (f *fakeAPI) patchDeployment(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if f.beforePatch != nil {
		f.beforePatch(name)
	}
	old := f.stored(name)
	if old == nil {
		refuse(w, apierrors.NewNotFound(appsv1.Resource("deployments"), name))
		return
	}
	patched, err := mergePatch(old, r.Body)
	if err != nil {
		refuse(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	if patched.ResourceVersion != old.ResourceVersion {
		f.mu.Lock()
		f.conflicts++
		f.mu.Unlock()
		refuse(w, apierrors.NewConflict(appsv1.Resource("deployments"), name, errors.New("it has changed")))
		return
	}
	answer := f.admit(patched, old)
	if answer.object == nil {
		refuse(w, apierrors.NewBadRequest(answer.denial))
		return
	}
	f.store(answer.object)
	reply(w, http.StatusOK, f.stored(name))
}

func mergePatch(old *appsv1.Deployment, body io.Reader) (*appsv1.Deployment, error) {
	patch, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(toJSON(old), patch)
	if err != nil {
		return nil, err
	}
	patched := new(appsv1.Deployment)
	return patched, json.Unmarshal(merged, patched)
}

func (f *fakeAPI) getSecret(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	secret := f.secrets[r.PathValue("namespace")+"/"+r.PathValue("name")]
	if secret == nil {
		refuse(w, apierrors.NewNotFound(corev1.Resource("secrets"), r.PathValue("name")))
		return
	}
	reply(w, http.StatusOK, secret)
}

func (f *fakeAPI) createEvent(w http.ResponseWriter, r *http.Request) {
	var event corev1.Event
	if err := json.NewDecoder(r.Body).Decode(&event); err != nil {
		refuse(w, apierrors.NewBadRequest(err.Error()))
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events = append(f.events, event)
	reply(w, http.StatusCreated, event)
}

// stored returns a copy of a Deployment, or nil.
func (f *fakeAPI) stored(name string) *appsv1.Deployment {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.deployments[name].DeepCopy()
}

// store writes a Deployment without calling the webhook.
func (f *fakeAPI) store(object *appsv1.Deployment) {
	f.mu.Lock()
	defer f.mu.Unlock()
	object = object.DeepCopy()
	version, _ := strconv.Atoi(object.ResourceVersion)
	object.ResourceVersion = strconv.Itoa(version + 1)
	old := f.deployments[object.Name]
	if old == nil || !equality.Semantic.DeepEqual(old.Spec, object.Spec) {
		object.Generation++
	}
	f.deployments[object.Name] = object
}

// change edits a stored Deployment without calling the webhook.
func (f *fakeAPI) change(name string, edit func(*appsv1.Deployment)) {
	object := f.stored(name)
	edit(object)
	f.store(object)
}

// takeEvents returns the Events since the last call as "name Reason", sorted.
func (f *fakeAPI) takeEvents() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	var events []string
	for _, event := range f.events {
		events = append(events, event.InvolvedObject.Name+" "+event.Reason)
	}
	f.events = nil
	slices.Sort(events)
	return events
}

func toJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
