package config

import (
	"slices"

	"berth.fn/berth/fn/internal/api/report"
)

// Ignores reports whether a result is a warning that an entry of ignore accepts.
func (s *Spec) Ignores(result report.Result) bool {
	return result.Severity == report.Warning && slices.ContainsFunc(s.Ignore, func(i Ignore) bool {
		if i.Reason != result.Reason {
			return false
		}
		selected := result.Resource != nil && i.Select.Selects(result.Resource) || result.Embedded != nil && i.Select.Selects(result.Embedded)
		return i.Select == nil || selected && i.Select.SelectsNames(result.Part, result.Container)
	})
}
