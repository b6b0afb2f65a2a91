package engine

import (
	"cmp"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
)

// aboutRelease turns results about a chart's resource into ones about the HelmRelease,
// which is what the user can find in a file.
func aboutRelease(o, part *object, results report.Results) (about report.Results) {
	for _, result := range results {
		where := part.current.Kind + "/" + part.current.Name
		if result.Field != "" {
			where += ", " + result.Field
		}
		// What only looks like an image may be a login, such as db.example.com/admin:pass1.
		if guess, _ := strconv.QuotedPrefix(result.Message); result.Reason == report.Uncovered && o.release.chart.HoldsSecret(guess) {
			result.Message = "text from a Secret" + strings.TrimPrefix(result.Message, guess)
		}
		result.Message = "in its chart's " + where + ": " + result.Message
		result.Resource, result.Embedded, result.Field = o.current, cmp.Or(result.Embedded, part.current), ""
		about = append(about, result)
	}
	return about
}
