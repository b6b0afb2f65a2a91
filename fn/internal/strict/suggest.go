package strict

import (
	"fmt"
	"strings"
)

// Suggest returns the remedy for a word that is none of the choices: the
// likely one for a near miss, or else all of them.
func Suggest[S ~string](word S, choices []S) string {
	var names []string
	for _, c := range choices {
		if c != "" {
			names = append(names, string(c))
		}
	}
	if best := nearest(string(word), names); best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of " + strings.Join(names, ", ")
}

// nearest returns the choice that word is a near miss of, or "".
func nearest(word string, choices []string) string {
	const longestWord = 64
	if len(word) > longestWord {
		return ""
	}
	word = strings.ToLower(word)
	best, limit := "", len(word)/3+2
	for _, choice := range choices {
		lower := strings.ToLower(choice)
		d := distance(word, lower)
		// imagePullPolicy for pullPolicy, and selector for select.
		if min(len(word), len(lower)) > 4 && (strings.Contains(word, lower) || strings.HasPrefix(lower, word)) {
			d = min(d, 2)
		}
		if d < limit {
			best, limit = choice, d
		}
	}
	return best
}

// distance is Levenshtein's.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
