package docs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"berth.fn/berth/tests/harness"
)

var (
	listedCommand = regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z]`)
	flagLine      = regexp.MustCompile(`(?m)^ +(-., )?--.*\n`)
	aboutPaths    = regexp.MustCompile(`(?s)\n\n(A path is .*?)\n\n`)
	examples      = regexp.MustCompile(`(?s)\nExamples:\n(.*?)\n\n`)
)

// TestCommandsPage generates docs/reference/commands.md from the help, and rewrites it
// if UPDATE is set.
func TestCommandsPage(t *testing.T) {
	help := func(args ...string) string {
		return harness.Command{}.Run(t, "berth", append(args, "--help")...).Stdout
	}
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	_, commands, _ := strings.Cut(help(), "Available Commands:")

	// init has the flags that all commands share, and no others.
	shared := map[string]bool{}
	sharedFlags := slices.DeleteFunc(flagLine.FindAllString(help("init"), -1), func(line string) bool { return strings.Contains(line, "--help") })
	for _, line := range sharedFlags {
		shared[squeeze(line)] = true
	}
	paths := aboutPaths.FindStringSubmatch(help("init"))[1]

	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n<!-- Generated from the help by `make generate`. -->\n\n"+
		"With no arguments berth is the [function](hosts.md), or prints its help on a terminal. A command overrides the policy's `mode`.\n"+
		"Without a policy, every image is pinned. [Results](results.md) has the exit statuses.\n\n%s\n\n"+
		"The commands that take paths share these flags:\n\n```text\n%s```\n", paths, strings.Join(sharedFlags, ""))
	for _, m := range listedCommand.FindAllStringSubmatch(commands, -1) {
		if m[1] == "help" || m[1] == "completion" {
			continue
		}
		text := help(m[1])
		if example := examples.FindStringSubmatch(text); example != nil {
			validate(t, regexp.MustCompile(`(?m)^ +|&&.*|'`).ReplaceAllString(example[1], ""))
		}
		text = flagLine.ReplaceAllStringFunc(strings.Replace(text, paths+"\n\n", "", 1), func(line string) string {
			if shared[squeeze(line)] || strings.Contains(line, "--help") {
				return ""
			}
			return line
		})
		fmt.Fprintf(&page, "\n## berth %s\n\n```text\n%s```\n", m[1], strings.TrimSuffix(text, "\nFlags:\n"))
	}

	const name = "docs/reference/commands.md"
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(filepath.Join(harness.Root(), name), []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if read(t, name) != page.String() {
		t.Errorf("%s differs from the help: run make generate", name)
	}
}
