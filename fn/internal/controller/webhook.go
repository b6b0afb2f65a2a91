package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// reviewer answers admission requests.
type reviewer struct {
	policy *policyFile
	api    apiServer
	pods   bool
}

// deadlineKey leads to the time by which a request's work must end.
type deadlineKey struct{}

// decision returns the action that a request gets, and the object to store.
type decision func(context.Context, admit.Request) (action string, object *yamledit.Node, results report.Results)

func (m *reviewer) webhook(decide decision) *admission.Webhook {
	handler := admission.HandlerFunc(func(ctx context.Context, review admission.Request) admission.Response {
		return m.answer(ctx, review, decide)
	})
	return &admission.Webhook{Handler: handler, WithContextFunc: func(ctx context.Context, r *http.Request) context.Context {
		// The API server says how long it will wait, rounded up to seconds.
		timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
		if err != nil || timeout <= 0 {
			timeout = 10 * time.Second // its default
		}
		// The deadline is a value, because the engine takes the end of its context for an
		// interruption, which onError does not excuse. A shutdown must not end it either.
		return context.WithValue(context.WithoutCancel(ctx), deadlineKey{}, time.Now().Add(min(timeout, 30*time.Second)*7/10))
	}}
}

func (m *reviewer) answer(ctx context.Context, review admission.Request, decide decision) admission.Response {
	startsPods := review.SubResource == "" || review.SubResource == "ephemeralcontainers"
	if !startsPods || review.Operation == admissionv1.Delete || review.Operation == admissionv1.Connect {
		return admission.Allowed("")
	}
	req, err := requestOf(review)
	if err != nil {
		admissions.WithLabelValues("invalid", "denied").Inc()
		return admission.Errored(http.StatusBadRequest, err)
	}
	action, object, results := decide(ctx, req)

	errs, warnings := messages(results)
	response, result := admission.Allowed(""), "unchanged"
	switch {
	case errs != nil:
		response, result = admission.Denied(strings.Join(errs, "\n")), "denied"
	case !yamledit.Equal(object, req.Object.Node):
		response, result = admission.PatchResponseFromRaw(editable(req.Object.Node), editable(object)), "patched"
	}
	admissions.WithLabelValues(action, result).Inc()
	if result != "unchanged" || warnings != nil {
		slog.Info("admission", "object", req.Object.String(), "action", action, "result", result,
			"user", review.UserInfo.Username, "dryRun", review.DryRun != nil && *review.DryRun, "errors", errs, "warnings", warnings)
	}
	// Whoever has changed the policy is more likely to see this than the log.
	unenforced := m.policy.unenforced.Load()
	if unenforced != nil {
		warnings = append(warnings, strings.Split(name+": "+*unenforced, "\n")...)
	}
	return response.WithWarnings(warnings...)
}

// verify denies an object with an image that lacks its signature, and changes none.
func (m *reviewer) verify(ctx context.Context, req admit.Request) (action string, object *yamledit.Node, results report.Results) {
	revision := m.policy.current.Load()
	admitter := revision.admitter(revision.cache, m.api, req.Object, timeLeft(ctx))
	admitter.Engine = revision.verifying
	return "verify", req.Object.Node, admitter.Verify(ctx, req)
}

// timeLeft returns the time until a request's deadline. It is never 0, which would mean no limit.
func timeLeft(ctx context.Context) time.Duration {
	deadline, _ := ctx.Value(deadlineKey{}).(time.Time)
	return max(time.Until(deadline), time.Millisecond)
}

// admit reads what else a request needs from the API server, and has package admit
// decide. A failed read denies nothing, since it would stop pods and rollbacks that
// the policy may not even concern.
func (m *reviewer) admit(ctx context.Context, req admit.Request) (action string, object *yamledit.Node, results report.Results) {
	readCtx, cancel := context.WithTimeout(ctx, timeLeft(ctx)/2)
	defer cancel()

	var workload *resource.Resource
	var warnings report.Results
	switch place := (report.Place{Resource: req.Object}); {
	case m.pods && req.Old == nil && admit.KindOf(req.Object).Kind == "Pod":
		var err error
		workload, err = admit.OperatorsWorkload(req.Object, func(owner *resource.Resource) (*resource.Resource, error) { return m.api.get(readCtx, owner) })
		if err != nil {
			warnings.Warnf(report.Unreachable, place, "is left as it is, because its owner cannot be read: %v", err)
		}
	case req.IsRollbackWithoutRecord():
		if err := m.api.each(readCtx, admit.ControllerRevision, req.Object.Namespace, req.TakeRecordFrom); err != nil {
			warnings.Warnf(report.Unreachable, place, "is rolled back without its record, so its digests stay until their tags are deployed again: %v", err)
		}
	}

	revision := m.policy.current.Load()
	admitter := revision.admitter(revision.cache, m.api, req.Object, timeLeft(ctx))
	if workload != nil {
		object, results = admitter.AdmitPod(ctx, req.Object, workload)
		return "pod", object, results
	}
	object, results = admitter.Admit(ctx, req)
	return string(req.Action()), object, append(results, warnings...)
}

func requestOf(review admission.Request) (req admit.Request, err error) {
	if review.Operation != admissionv1.Create && review.Operation != admissionv1.Update {
		return req, errors.New("the body is not an AdmissionReview with a request and its operation")
	}
	if req.Object, err = parseObject(review.Object.Raw); err != nil {
		return req, fmt.Errorf("request.object: %w", err)
	}
	// Pull Secrets are read from this namespace, so it is the request's, whatever the object says.
	req.Object.Namespace = review.Namespace
	if review.Operation == admissionv1.Update {
		if req.Old, err = parseObject(review.OldObject.Raw); err != nil {
			return req, fmt.Errorf("request.oldObject: %w", err)
		}
		var options metav1.UpdateOptions
		_ = json.Unmarshal(review.Options.Raw, &options) // Without options, no manager is named.
		req.FieldManager = options.FieldManager
	}
	return req, nil
}

// editable returns an object as JSON, less the large parts that berth never edits.
func editable(object *yamledit.Node) []byte {
	return []byte(object.With("status", nil).With("metadata", object.Get("metadata").With("managedFields", nil)).JSON())
}

func messages(results report.Results) (errs, warnings []string) {
	for _, r := range results {
		switch r.Severity {
		case report.Error:
			errs = append(errs, message(r))
		case report.Warning:
			warnings = append(warnings, message(r))
		}
	}
	return errs, warnings
}

// message words a result without its severity, which kubectl and Events state themselves.
func message(r report.Result) string { return strings.TrimPrefix(r.String(), string(r.Severity)+" ") }
