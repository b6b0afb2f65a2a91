package report

// This file keeps a run with many results to a screenful.

import (
	"fmt"
	"slices"
	"strings"

	sdk "github.com/kptdev/krm-functions-sdk/go/fn"
)

const (
	// fewOfOneCause is how many results of one cause are all shown, and each offered an entry for the ignore list.
	fewOfOneCause = 10
	// examplesOfMany is how many are shown of a cause that has more.
	examplesOfMany = 3
)

// Condensed returns the results with each repeated warning or note once, at its first place. It then
// prints with its count. Where many are left of one cause, it keeps some examples, and adds a result that
// counts the others. That one ends with the given remedy.
//
// A condensed result prints nothing to paste, which is left to [Results.Offers].
func (rs Results) Condensed(toSeeAll string) Results {
	distinct := rs.withoutRepeats()
	total := map[family]int{}
	for _, r := range distinct {
		total[r.family()]++
	}

	var kept Results
	seen, leftOut := map[family]int{}, map[family]int{}
	for _, r := range distinct {
		f := r.family()
		seen[f]++
		if total[f] <= fewOfOneCause || seen[f] <= examplesOfMany {
			kept = append(kept, r)
			continue
		}
		leftOut[f] += len(*r.standsFor)
		if seen[f] == total[f] {
			kept.Addf(f.severity, f.tags, Place{}, "%d more of this cause", leftOut[f]).Fix("%s", toSeeAll).standsFor = new([]string)
		}
	}
	return kept
}

// A family is the same for results that have one cause.
type family struct {
	severity sdk.Severity
	tags     Cause
	wording  string
}

// family goes by the wording where a reason has no finer causes, since those cover unrelated mistakes.
func (r Result) family() family {
	f := family{severity: r.Severity, tags: r.tags()}
	if !r.hasFinerCause() {
		f.wording = r.wording
	}
	return f
}

// withoutRepeats sets standsFor in each result, and drops the warnings and notes that say the same as an earlier one.
func (rs Results) withoutRepeats() Results {
	var distinct Results
	placesOf := map[statement]*[]string{}
	for _, r := range rs {
		places, isRepeated := placesOf[r.statement()]
		if isRepeated && r.Severity != Error {
			*places = append(*places, r.unitOrFile())
			continue
		}
		r.standsFor = &[]string{r.unitOrFile()}
		placesOf[r.statement()] = r.standsFor
		distinct = append(distinct, r)
	}
	return distinct
}

// unitOrFile returns the unit of a result. Outside a repository there is none, and it returns the file.
func (r Result) unitOrFile() string {
	at := r.Shown()
	if at.Unit != "" || at.Resource == nil {
		return at.Unit
	}
	return at.Resource.File
}

// repeats says how often a condensed result occurs, and where else. It returns "" for one that occurs once.
func (r Result) repeats() string {
	if r.standsFor == nil || len(*r.standsFor) <= 1 {
		return ""
	}
	return fmt.Sprintf(" (%d times%s)", len(*r.standsFor), r.otherPlaces(*r.standsFor))
}

// otherPlaces names the units or files after the result's own, if they are few.
func (r Result) otherPlaces(places []string) string {
	const few = 3
	others := slices.Compact(slices.Clone(places))[1:]
	others = slices.DeleteFunc(others, func(place string) bool { return place == "" })
	switch {
	case len(others) == 0:
		return ""
	case len(others) <= few:
		return ", also in " + strings.Join(others, ", ")
	case r.Unit == "":
		return fmt.Sprintf(", in %d files", len(others)+1)
	default:
		return fmt.Sprintf(", in %d units", len(others)+1)
	}
}
