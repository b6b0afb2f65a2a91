package admit_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/controller/admit"
)

type unreadableAccounts struct{}

func (unreadableAccounts) PullSecrets(context.Context, string) ([]string, error) {
	return nil, errors.New("no answer")
}

func TestAnUnreadableAccountDeniesOnlyWhatWouldLoseItsSecrets(t *testing.T) {
	a := admitter(t, "imagePullSecrets: [{name: login}]", registry{})
	a.Accounts = unreadableAccounts{}
	_, results := a.Admit(t.Context(), admit.Request{Object: object(t, "Deployment", "namespace: shop", containers("app:1"))})
	text := strings.Join(results.Lines(), "\n")
	if !results.Failed() || !strings.Contains(text, `service account "default"`) {
		t.Errorf("got %q", text)
	}
	admitted(t, a, object(t, "Deployment", "namespace: shop", containers("app:1")+"imagePullSecrets: [{name: own}]"), nil)
}
