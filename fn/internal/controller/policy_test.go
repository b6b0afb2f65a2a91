package controller

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheFileMayHoldTheParent(t *testing.T) {
	file := &policyFile{path: filepath.Join(t.TempDir(), "policy.yaml")}
	const policy = "---\n{apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: %s}, spec: {%s}}\n"
	if err := os.WriteFile(file.path, fmt.Appendf(nil, policy+policy, "cluster", "extends: base", "base", "pullPolicy: Never"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := file.load(); err != nil {
		t.Fatal(err)
	}
	if got := file.current.Load().engine.Policy(); got.Name() != "cluster" || got.Spec.PullPolicy != "Never" {
		t.Errorf("got the policy %s with the pull policy %q", got.Name(), got.Spec.PullPolicy)
	}
}

func TestABadRevisionLeavesTheLastGoodOne(t *testing.T) {
	const header = "apiVersion: berth.fn/v1\nkind: WorkloadPolicy\nmetadata: {name: cluster}\n"
	file := &policyFile{path: filepath.Join(t.TempDir(), "policy.yaml")}
	load := func(text string) (bool, error) {
		if err := os.WriteFile(file.path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return file.load()
	}
	if changed, err := load(header + "spec: {optIn: true}"); !changed || err != nil {
		t.Fatal(changed, err)
	}
	good := file.current.Load()
	for text, want := range map[string]string{
		"":                                  "holds no WorkloadPolicy",
		"{apiVersion: v1, kind: ConfigMap}": "holds no WorkloadPolicy",
		header + "spec: {optIn: true":       "not YAML",
		header + "spec: {optin: true}":      "spec.optin",
		header + "spec: {record: false}":    "spec.record",
		header + "spec: {offline: true}":    "spec.offline",
		header + "spec: {verify: [{match: a, publicKey: b}]}": "spec.verify[0].publicKey",
	} {
		if _, err := load(text); err == nil || !strings.Contains(err.Error(), want) || file.current.Load() != good {
			t.Errorf("%q gives %v, want an error about %q", text, err, want)
		}
	}
	// A new revision would start with an empty cache.
	if changed, err := load("\ufeff# saved on Windows\r\n" + strings.ReplaceAll(header, "\n", "\r\n") + "spec:\r\n  optIn: true\r\n"); changed || err != nil {
		t.Errorf("the same policy gives %v, %v", changed, err)
	}
}

func TestWatchFollowsTheFileAndTheWebhooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := &policyFile{path: filepath.Join(t.TempDir(), "policy.yaml")}
		var installed atomic.Pointer[webhookList]
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		// change replaces the policy and the webhooks, and lets the test's own clock reach the next poll.
		change := func(policyName string, webhooks webhookList) {
			text := "{apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: " + policyName + "}}"
			if err := os.WriteFile(file.path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			installed.Store(&webhooks)
			time.Sleep(time.Second)
			synctest.Wait()
		}
		want := func(policyName string, warnings ...string) {
			t.Helper()
			got := file.current.Load().engine.Policy().Name()
			if got != policyName || !slices.Equal(file.warnings(), warnings) {
				t.Errorf("got the policy %s with the warnings %q, want %s with %q", got, file.warnings(), policyName, warnings)
			}
		}
		complete := webhookList{{Name: workloadsWebhook}, {Name: pinnedWebhook}, {Name: podsWebhook}}
		change("first", complete)
		go file.watch(ctx, func() problems { return installed.Load().check(features{pods: true}) })
		synctest.Wait()
		want("first")

		change("second", complete[:2])
		want("second", "berth-controller: --pods needs the webhook pods.berth.fn: add deploy/pods to the `components` of your kustomization.yaml, and apply it")

		change("[not a name]", complete)
		want("second")
	})
}
