package controller

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// A real API server takes five minutes to let a token expire.
func TestListingOutlastsItsToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const page = `{"apiVersion":"apps/v1","kind":"DeploymentList","metadata":{"continue":%q},"items":[{"metadata":{"name":%q}}]}`
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Query().Get("continue") {
		case "":
			fmt.Fprintf(w, page, "expired", "a")
		case "expired":
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410,"metadata":{"continue":"newer"}}`)
		case "newer":
			fmt.Fprintf(w, page, "", "b")
		}
	}))
	defer server.Close()

	var got []string
	api := apiServer{client: corev1client.NewForConfigOrDie(&rest.Config{Host: server.URL}).RESTClient()}
	err := api.forEach(t.Context(), admit.Kinds[0], "", func(r *resource.Resource) {
		got = append(got, r.String())
	})
	if want := []string{"Deployment/a", "Deployment/b"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
