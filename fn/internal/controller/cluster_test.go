package controller

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"berth.fn/berth/tests/testregistry"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	log.SetLogger(logr.Discard())
	m.Run()
}

// cluster is the controller's handler between a fake API server and a registry, all in this process.
type cluster struct {
	*testing.T
	registry *testregistry.Registry
	// registryIsDown makes the registry answer each request with 503.
	registryIsDown atomic.Bool
	// onRegistryRequest, if it is set, is called before the registry answers.
	onRegistryRequest atomic.Pointer[func()]

	fake    *fakeAPI
	api     apiServer
	policy  *policyFile
	handler http.Handler
}

const (
	testToken = "token"
	// pinAll is the part of a policy's spec that pins every image.
	pinAll = `images: [{match: "*"}]`
)

// newCluster starts a cluster. spec is that of its policy, without the braces.
func newCluster(t *testing.T, options testregistry.Options, spec string) *cluster {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("DOCKER_AUTH_CONFIG", "")
	c := &cluster{T: t, policy: &policyFile{path: filepath.Join(t.TempDir(), "policy.yaml")}}

	options.Middleware = c.disturb
	var err error
	c.registry, err = testregistry.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.registry.Close)

	c.fake = &fakeAPI{admit: c.admit, deployments: map[string]*appsv1.Deployment{}, secrets: map[string]*corev1.Secret{}}
	listener := httptest.NewServer(c.fake.routes())
	t.Cleanup(listener.Close)
	config := &rest.Config{Host: listener.URL, QPS: -1}
	c.api = apiServer{client: corev1client.NewForConfigOrDie(config).RESTClient()}

	c.setPolicy(spec)
	s := &server{reviewer: &reviewer{policy: c.policy, api: c.api}, tokens: new(tokens)}
	s.tokens.setCurrent(testToken)
	c.handler, err = s.routes()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *cluster) disturb(registry http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hook := c.onRegistryRequest.Load(); hook != nil {
			(*hook)()
		}
		if c.registryIsDown.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		registry.ServeHTTP(w, r)
	})
}

// setPolicy puts a revision in force. It names the registry, because the controller dials no
// other loopback address.
func (c *cluster) setPolicy(spec string) {
	c.Helper()
	const policy = "{apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: cluster}, spec: {registries: [{host: %q, insecure: true}], %s}}"
	if err := os.WriteFile(c.policy.path, fmt.Appendf(nil, policy, c.registry.Host(), spec), 0o600); err != nil {
		c.Fatal(err)
	}
	if _, err := c.policy.load(); err != nil {
		c.Fatal(err)
	}
}

// push stores a build of an image such as "app:1", and returns the image as berth pins it.
func (c *cluster) push(image string, build int) string {
	return c.registry.Host() + "/" + image + "@" + c.registry.Push(image, build)
}

// deployment returns one that has no replicas, so that the schedule waits for no rollout of it.
func (c *cluster) deployment(name, image string) *appsv1.Deployment {
	d := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: shopNamespace},
	}
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main", Image: c.registry.Host() + "/" + image}}
	return d
}

// verdict is what the webhook has made of a request.
type verdict struct {
	// object is the one to store. It is nil if the request is denied.
	object   *appsv1.Deployment
	code     int32
	denial   string
	warnings []string
}

// image returns the image of the object to store, or else why there is none.
func (v verdict) image() string {
	if v.object == nil {
		return "denied: " + v.denial
	}
	return imageOf(v.object)
}

func imageOf(d *appsv1.Deployment) string { return d.Spec.Template.Spec.Containers[0].Image }

// admit sends a creation, or an update if there is an old object, to the mutating webhook.
func (c *cluster) admit(object, old *appsv1.Deployment) verdict {
	return c.send(mutatePath, "30s", newRequest(object, old))
}

func newRequest(object, old *appsv1.Deployment) *admissionv1.AdmissionRequest {
	request := &admissionv1.AdmissionRequest{UID: "1", Operation: admissionv1.Create, Namespace: object.Namespace}
	request.Object.Raw = toJSON(object)
	if old != nil {
		request.Operation = admissionv1.Update
		request.OldObject.Raw = toJSON(old)
		request.Options.Raw = toJSON(metav1.UpdateOptions{FieldManager: "test"})
	}
	return request
}

// send calls a webhook as an API server that waits for so long, and applies the patch that it answers with.
func (c *cluster) send(path, timeout string, request *admissionv1.AdmissionRequest) verdict {
	review := admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: request}
	response := c.post(path+"/"+testToken+"?timeout="+timeout, toJSON(review))
	if !response.Allowed {
		return verdict{code: response.Result.Code, denial: response.Result.Message, warnings: response.Warnings}
	}
	object, err := applyPatch(request.Object.Raw, response.Patch)
	if err != nil {
		c.Errorf("the patch %s does not apply: %v", response.Patch, err)
	}
	return verdict{object: object, warnings: response.Warnings}
}

// post sends any body to the handler. It may be called from any goroutine.
func (c *cluster) post(target string, body []byte) *admissionv1.AdmissionResponse {
	request := httptest.NewRequest(http.MethodPost, target, bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	c.handler.ServeHTTP(recorder, request)

	var review admissionv1.AdmissionReview
	err := json.Unmarshal(recorder.Body.Bytes(), &review)
	if err != nil || review.Response == nil {
		c.Errorf("the answer, with status %d, is no AdmissionReview: %s", recorder.Code, recorder.Body)
		return &admissionv1.AdmissionResponse{Result: new(metav1.Status)}
	}
	return review.Response
}

func applyPatch(object, patchText []byte) (*appsv1.Deployment, error) {
	if patchText != nil {
		patch, err := jsonpatch.DecodePatch(patchText)
		if err != nil {
			return nil, err
		}
		object, err = patch.Apply(object)
		if err != nil {
			return nil, err
		}
	}
	patched := new(appsv1.Deployment)
	return patched, json.Unmarshal(object, patched)
}

// create stores Deployments as the webhook leaves them.
func (c *cluster) create(objects ...*appsv1.Deployment) {
	c.Helper()
	for _, object := range objects {
		answer := c.admit(object, nil)
		if answer.object == nil {
			c.Fatalf("%s is denied: %s", object.Name, answer.denial)
		}
		c.fake.store(answer.object)
	}
}

// lookups returns how often the registry has been asked for a manifest.
func (c *cluster) lookups() int {
	counts := c.registry.Counts()
	return counts.Head + counts.Get
}

func (c *cluster) same(what string, want, got any) {
	c.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (c *cluster) has(text string, parts ...string) {
	c.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.Errorf("%q is missing from %q", part, text)
		}
	}
}
