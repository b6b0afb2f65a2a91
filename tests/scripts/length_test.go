//go:build unix

package scripts

// A message is at most a few short lines. Many are put together from pieces in several packages, so
// only the printed text shows how long one is. The commands provoke and status measure what they see.

import (
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// maxOwnWords is the most characters that berth's own words may take in a message.
const maxOwnWords = 300

var (
	printedMessage = regexp.MustCompile(`(?m)^(?:warning|error) \w+: (.*)$`)
	// notOwnWords matches the offer of an excuse, the count of repeats, YAML to paste, quoted input,
	// and any word that is a path, a field, an address, a digest or the name of a cause.
	notOwnWords = regexp.MustCompile(`\. To excuse it, .*|\(\d+ times.*|\{.*\}|"[^"]*"|\S*(?:[/\[]|\w[.:]\w)\S*`)
)

func ownWords(message string) string {
	return strings.Join(strings.Fields(notOwnWords.ReplaceAllString(message, "")), " ")
}

// checkLengths fails the script if the last command has printed a message that is too long.
func checkLengths(ts *testscript.TestScript) {
	for _, match := range printedMessage.FindAllStringSubmatch(ts.ReadFile("stderr"), -1) {
		if length := len(ownWords(match[1])); length > maxOwnWords {
			ts.Fatalf("berth's own words take %d characters, and may take %d: %s", length, maxOwnWords, match[0])
		}
	}
}

func TestOwnWords(t *testing.T) {
	const message = `app/web.yaml:3: Job/web: spec.containers[name=a].image: "web:1" is withheld: add {a: {b: c}} to the list [ImmutablePin]`
	if got, want := ownWords(message), "is withheld: add to the list"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
