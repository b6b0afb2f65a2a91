package strict

import (
	"fmt"
	"strings"
)

// Suggest returns the remedy for a word that is none of the choices. It names the
// closest choice if the word looks like a typo, and otherwise lists them all.
func Suggest[S ~string](word S, choices []S) string {
	var names []string
	for _, c := range choices {
		if c != "" {
			names = append(names, string(c))
		}
	}
	best := nearest(string(word), names)
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of " + strings.Join(names, ", ")
}

// nearest returns the choice that word is probably a typo of, or "".
func nearest(word string, choices []string) string {
	const longestWord = 64
	if len(word) > longestWord {
		return ""
	}
	word = strings.ToLower(word)
	// A typo has at most one wrong letter, and one more for every three that the word has.
	limit := len(word)/3 + 2
	best := ""
	for _, choice := range choices {
		d := typoDistance(word, strings.ToLower(choice))
		if d < limit {
			best = choice
			limit = d
		}
	}
	return best
}

// typoDistance is distance, except that a word which contains a choice or starts one is close to
// it however long either is. So imagePullPolicy suggests pullPolicy.
func typoDistance(word, choice string) int {
	const shortestOverlap, distanceOfOverlap = 5, 2
	overlaps := strings.Contains(word, choice) || strings.HasPrefix(choice, word)
	if overlaps && min(len(word), len(choice)) >= shortestOverlap {
		return min(distance(word, choice), distanceOfOverlap)
	}
	return distance(word, choice)
}

// distance returns the Levenshtein distance.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replacing := diagonal
			if a[i] != b[j] {
				replacing++
			}
			diagonal = row[j+1]
			row[j+1] = min(replacing, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
