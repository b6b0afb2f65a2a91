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
	paths, err := filepath.Glob(filepath.Join(harness.Root(), "docs", "*", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{"README.md": read(t, "README.md"), "CHANGELOG.md": read(t, "CHANGELOG.md")}
	for _, path := range paths {
		name := "docs/" + filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path)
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
	page, language, text string
	mark                 mark
}

// mark is a comment before a block, which says how the tests are to treat it.
type mark string

const (
	notRun       mark = "not run here"    // The block is only validated.
	inRepository mark = "in a repository" // It runs at the top of a GitOps repository.
	fails        mark = "fails"           // It ends with an error, as its guide says.
)

var fence = regexp.MustCompile("(?ms)^(?:<!-- ([a-z ]+) -->\n)?```(\\w+)\n(.*?)^```$")

func blocksOf(page, text string) []block {
	var found []block
	for _, m := range fence.FindAllStringSubmatch(text, -1) {
		found = append(found, block{page: page, language: m[2], text: m[3], mark: mark(m[1])})
	}
	return found
}

// blocks returns the blocks of one language from all pages.
func blocks(t *testing.T, language string) []block {
	t.Helper()
	var found []block
	for page, text := range pages(t) {
		for _, b := range blocksOf(page, text) {
			if b.language == language {
				found = append(found, b)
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
		isInIndex := strings.Contains(all["docs/reference/README.md"], "("+strings.TrimPrefix(page, "docs/reference/")+")")
		if page != "README.md" && !isInIndex && !strings.Contains(all["README.md"], "("+page+")") {
			t.Errorf("neither the README nor the index of the reference lists %s", page)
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
	page, _, _ := strings.Cut(read(t, "docs/reference/results.md"), "\n## Causes")
	for _, m := range reasons {
		if !strings.Contains(page, "\n**`"+m[1]+"`.** ") {
			t.Errorf("docs/reference/results.md has no paragraph on %s", m[1])
		}
	}
	if explained := strings.Count(page, "\n**`"); explained != len(reasons) {
		t.Errorf("docs/reference/results.md explains %d reasons, and the code has %d", explained, len(reasons))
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
