package helm

import (
	"errors"
	"net/http"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/oci/registry"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
)

// explainFetch words an error of the registry client, whose own remedies are meant for images.
// what names the chart or the file, and login is the command that logs in to its host.
func explainFetch(what string, err error, login problem.Words) *chart.Error {
	failure, ok := errors.AsType[*registry.Error](err)
	if !ok {
		return chart.Errorf(report.Unreachable, "%s cannot be fetched, since %v", what, err)
	}
	switch {
	case failure.Reason == report.Unauthorized, failure.Status == http.StatusUnauthorized, failure.Status == http.StatusForbidden:
		return chart.Errorf(report.Unauthorized, "access to %s was refused", what).Fix("check the name, and log in with %s", login)
	case failure.Reason == report.NotFound, failure.Status == http.StatusNotFound:
		return chart.Errorf(report.NotFound, "%s does not exist", what).Fix("correct the URL, the name or the version")
	case failure.Reason == report.RateLimited:
		return chart.Errorf(report.RateLimited, "the host of %s limits the rate of requests", what).Fix("try again later, or log in with %s", login)
	case failure.Status != 0:
		return chart.Errorf(report.Unreachable, "%s cannot be fetched, since its host answers with status %d", what, failure.Status).Fix("try again later")
	case errors.Is(err, registry.ErrCertificateFile):
		return chart.Errorf(report.Unreachable, "%s cannot be fetched, since a certificate file that `helm repo add` was given cannot be read", what).
			Fix("add the repository again")
	}

	notFetched := chart.Errorf(failure.Reason, "%s cannot be fetched, since %s", what, failure.Cause(registry.PolicyTimeout))
	switch {
	case failure.TimeRanOut:
		return notFetched.Fix("check that the repository is up, or raise `timeout` in the policy")
	case failure.Down:
		return notFetched.Fix("check the URL and the network, or try again later")
	case failure.Reason == report.InvalidResponse:
		return notFetched.Fix("check the URL, and that no proxy alters the replies")
	default:
		return notFetched.Fix("%s", failure.Remedy)
	}
}
