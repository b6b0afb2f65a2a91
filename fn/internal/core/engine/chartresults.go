package engine

import (
	"cmp"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/chart"
)

// aboutRelease turns results about a chart's resource into ones about the HelmRelease,
// which is what the user can find in a file.
func aboutRelease(o, part *object, results report.Results) (about report.Results) {
	for _, result := range results {
		where := part.current.Kind + "/" + part.current.Name
		if result.Field != "" {
			where += ", " + result.Field
		}
		result.Message = "in its chart's " + where + ": " + result.Message
		result.Resource, result.Embedded, result.Field = o.current, cmp.Or(result.Embedded, part.current), ""
		about = append(about, result)
	}
	return about
}

// hideSecrets takes the values that a release has from a Secret out of the results about it, and
// out of the notes on the lock. Any message may quote what the chart made of them.
func (out *Outcome) hideSecrets(results report.Results) {
	for _, o := range out.releasesWithSecrets {
		hide := o.release.read.Hide
		for i := range results {
			result := &results[i]
			if result.Resource != o.current && result.Reason != report.Updated {
				continue
			}
			result.Message = strings.ReplaceAll(hide(result.Message), `"`+chart.Hidden+`"`, "text from a Secret")
			result.HasSecretName = hide(result.Container) != result.Container || hide(result.Part) != result.Part
			if hide(result.Advice) != result.Advice {
				result.Advice = "" // It would not work as it is shown.
			}
		}
	}
}
