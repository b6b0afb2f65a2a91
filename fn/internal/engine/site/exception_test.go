package site

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestDocsListTheExceptions(t *testing.T) {
	var reasons []string
	places := map[string][]string{}
	for _, e := range discoverCatalog().Exceptions {
		place := code(strings.TrimPrefix(e.Group+"/"+e.Kind, "/"))
		var paths []string
		for _, at := range e.At {
			paths = append(paths, code(at.String()))
		}
		if paths != nil {
			place += " at " + strings.Join(paths, " and ")
		}
		if e.Tags != nil {
			place += ", with the tag " + code(strings.Join(e.Tags, "`, `"))
		}
		if !e.When.IsZero() {
			place += ", if " + code(e.When.String()) + " is set"
		}
		if !e.Unless.IsZero() {
			place += ", unless " + code(e.Unless.String()) + " is set"
		}
		if e.Form != "" {
			place += ", which is pinned as " + code(e.Form)
		}
		if !slices.Contains(reasons, e.Why) {
			reasons = append(reasons, e.Why)
		}
		places[e.Why] = append(places[e.Why], place)
	}
	text := "\n"
	for _, why := range reasons {
		text += fmt.Sprintf("- %s%s: %s.\n", strings.ToUpper(why[:1]), why[1:], strings.Join(places[why], "; "))
	}
	checkGenerated(t, "../../../../docs/reference/withheld.md", text+"\n")
}
