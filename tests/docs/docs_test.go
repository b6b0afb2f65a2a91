// Package docs_test holds the manual to the product.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"berth.fn/berth/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// pages returns the README, the changelog and the manual, by their paths from the root.
func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(harness.Root(), "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{"README.md": read(t, "README.md"), "CHANGELOG.md": read(t, "CHANGELOG.md")}
	for _, path := range paths {
		name := "docs/" + filepath.Base(path)
		texts[name] = read(t, name)
	}
	return texts
}

func read(t *testing.T, name string) string {
	t.Helper()
	return harness.Read(t, filepath.Join(harness.Root(), name))
}

// block is a fenced piece of a page.
type block struct {
	name, text string
	// notRun says that the page marks it as one that the tests only validate.
	notRun bool
	// inRepository says that it is to be run at the top of a GitOps repository.
	inRepository bool
}

var fence = regexp.MustCompile("(?ms)^(?:<!-- (not run here|in a repository) -->\n)?```(\\w+)\n(.*?)^```$")

func blocks(t *testing.T, language string) []block {
	t.Helper()
	var found []block
	for page, text := range pages(t) {
		for _, m := range fence.FindAllStringSubmatch(text, -1) {
			if m[2] == language {
				found = append(found, block{name: page, text: m[3], notRun: m[1] == "not run here", inRepository: m[1] == "in a repository"})
			}
		}
	}
	if found == nil {
		t.Fatalf("the manual has no %s blocks", language)
	}
	return found
}

var (
	link       = regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlugs = regexp.MustCompile(`[^a-z0-9 -]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for page, text := range all {
		if page != "README.md" && !strings.Contains(all["README.md"], "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, m := range link.FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(filepath.Join(harness.Root(), target)); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if m[2] != "" && !hasHeading(read(t, target), m[2][1:]) {
				t.Errorf("%s: %s has no heading %s", page, target, m[2])
			}
		}
	}
}

func hasHeading(text, slug string) bool {
	for _, m := range heading.FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-") == slug {
			return true
		}
	}
	return false
}

func TestEveryReasonIsExplained(t *testing.T) {
	reasons := regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(read(t, "fn/internal/api/report/reason.go"), -1)
	page, _, _ := strings.Cut(read(t, "docs/results.md"), "\n## Causes")
	for _, m := range reasons {
		if !strings.Contains(page, "\n| `"+m[1]+"` |") {
			t.Errorf("docs/results.md has no row for %s", m[1])
		}
	}
	if rows := strings.Count(page, "\n| `"); rows != len(reasons) {
		t.Errorf("docs/results.md has %d rows for %d reasons", rows, len(reasons))
	}
}

func TestEveryPolicyFieldIsExplained(t *testing.T) {
	var manual strings.Builder
	for _, text := range pages(t) {
		manual.WriteString(text)
	}
	for _, file := range []string{"policy.go", "admission.go", "kind.go", "selector.go", "registry.go", "toleration.go", "shortform.go"} {
		for _, m := range regexp.MustCompile(`json:"(\w+)"`).FindAllStringSubmatch(read(t, "fn/internal/api/config/"+file), -1) {
			if !regexp.MustCompile("[`. {\n]" + m[1] + "[`:.,}\\[]").MatchString(manual.String()) {
				t.Errorf("the manual does not mention the field %s of %s", m[1], file)
			}
		}
	}
}
