package crd

import (
	"slices"
)

// firstMatched returns the index of the first of an expression's groups that matched.
func firstMatched(groups []string) int {
	return slices.IndexFunc(groups, func(group string) bool { return group != "" })
}
