package registry

// This file runs Docker credential helpers. A credential helper is a program such as
// docker-credential-ecr-login. Its command "get" reads the name of a registry from standard input,
// and prints a login:
//
//	{"Username": "ci", "Secret": "..."}

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
)

const (
	credentialHelperTimeout = 10 * time.Second
	// pipeCloseWait is how long to wait for the end of a helper's output after the helper has
	// exited. An agent that the helper has started may hold the pipe open.
	pipeCloseWait = 500 * time.Millisecond
	// identityTokenUsername is the user name with which a helper says that its secret is an identity token.
	identityTokenUsername = "<token>"
)

// credentialHelperQuery says which credential helper to run, and with what input.
type credentialHelperQuery struct {
	// helper is the program's name without "docker-credential-".
	helper string
	// server is the registry, under the name that the helper knows it by.
	server string
}

// credentialHelperFor returns the query for a host. An entry of credHelpers takes precedence over
// credsStore. The query's helper is "" if the file names none for the host.
func (f authFile) credentialHelperFor(host string) credentialHelperQuery {
	query := credentialHelperQuery{helper: f.CredsStore, server: host}
	if host == dockerHub {
		query.server = authn.DefaultAuthKey
	}
	for _, key := range slices.Sorted(maps.Keys(f.CredHelpers)) {
		keyHost, _ := splitKey(key)
		if keyHost == host {
			query = credentialHelperQuery{helper: f.CredHelpers[key], server: key}
		}
	}
	return query
}

// askCredentialHelper returns the answer of the helper that a file names for the host, from the
// cache if it is there. It returns the zero credential if the file names no helper, or the helper
// has no login for the host.
func (h *host) askCredentialHelper(ctx context.Context, file authFile) credential {
	query := file.credentialHelperFor(h.Name)
	if query.helper == "" {
		return credential{}
	}
	timeout := credentialHelperTimeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)/2) // The other half is for the remaining logins.
	}
	// The loop ends at the latest when this call runs the helper itself, with its own time-out.
	for {
		cred, _ := computeOnce(ctx, &h.helperAnswers, query, credentialsLifetime, func() (credential, error) {
			return runCredentialHelper(ctx, query, timeout), nil
		})
		// A cached time-out does not count if it comes from a caller that had much less time to give.
		hadLessTime := cred.timedOutAfter > 0 && cred.timedOutAfter+time.Second < timeout
		if !hadLessTime {
			return cred
		}
		forgetIfUnchanged(&h.helperAnswers, query, cred)
	}
}

// runCredentialHelper runs a helper and parses its answer. The output of a helper that fails is
// never passed on, because it may hold a secret.
func runCredentialHelper(ctx context.Context, query credentialHelperQuery, timeout time.Duration) credential {
	if strings.ContainsAny(query.helper, "/\\ \r\n") {
		return credential{source: "a credential helper", problem: "has an invalid name"}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	program := "docker-credential-" + query.helper
	cmd := exec.CommandContext(ctx, program, "get")
	cmd.Stdin = strings.NewReader(query.server)
	cmd.WaitDelay = pipeCloseWait
	killProcessGroupOnCancel(cmd)

	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return credential{source: program, problem: "is not on PATH"}
	case err != nil && ctx.Err() != nil:
		return credential{source: program, problem: "did not answer in time", timedOutAfter: timeout}
	case err != nil && bytes.Contains(out, []byte("credentials not found")):
		return credential{} // This is how the protocol says that the helper has no login for the host.
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // With ErrWaitDelay, the helper itself has succeeded.
		return credential{source: program, problem: "failed"}
	}

	var answer struct{ Username, Secret string }
	if json.Unmarshal(out, &answer) != nil {
		return credential{source: program, problem: "gave a malformed answer"}
	}
	if answer.Username == identityTokenUsername {
		return credential{source: program, auth: authn.AuthConfig{IdentityToken: answer.Secret}}
	}
	return credential{source: program, auth: authn.AuthConfig{Username: answer.Username, Password: answer.Secret}}
}
