package controller

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
)

func TestTokensChangeWithoutALostRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var accepted tokens
		mux := http.NewServeMux()
		mux.Handle("/{token}", accepted.require(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
		want := func(token string, status int) {
			t.Helper()
			response := httptest.NewRecorder()
			mux.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/"+token, nil))
			if response.Code != status {
				t.Errorf("%s gets %d, want %d", token, response.Code, status)
			}
		}
		accepted.setCurrent("first")
		want("first", http.StatusOK)
		want("second", http.StatusNotFound)
		time.Sleep(tokenLifetime)
		accepted.setCurrent("first")
		if !accepted.isCurrentExpired() {
			t.Error("seeing a token again has renewed it")
		}

		// The API server may hear of a token before this replica does, or after.
		time.AfterFunc(time.Second, func() { accepted.setCurrent("second") })
		want("second", http.StatusOK)
		want("first", http.StatusOK)
		time.Sleep(tokenOverlap + time.Second)
		want("first", http.StatusNotFound)
		want("second", http.StatusOK)
	})
}

func TestAWebhookMayHaveAURL(t *testing.T) {
	webhooks := webhookList{
		{Name: workloadsWebhook, ClientConfig: registrationv1.WebhookClientConfig{URL: new("https://berth.example.com:9443/mutate")}},
		{Name: verifyWebhook, ClientConfig: registrationv1.WebhookClientConfig{Service: new(registrationv1.ServiceReference)}},
	}
	if webhooks.token() != "" {
		t.Errorf("found the token %q", webhooks.token())
	}
	token := newToken()
	webhooks.setToken(token)
	got := []string{pathOf(webhooks[0].ClientConfig), pathOf(webhooks[1].ClientConfig), webhooks.token()}
	if !slices.Equal(got, []string{"https://berth.example.com:9443/mutate/" + token, "/verify/" + token, token}) {
		t.Errorf("got %s", got)
	}
}
