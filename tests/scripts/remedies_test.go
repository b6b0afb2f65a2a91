//go:build unix

package scripts

// These commands follow the remedy that a message offers, and see the message go away:
//
//	fresh
//	workload web.yaml web '${IMAGE}'
//	provoke Placeholder check -R
//	edit web.yaml '${IMAGE}' $REGISTRY/web:1
//	mended compile
//	excused
//
// mended and excused put the files back as provoke left them, for the message's next alternative.

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"berth.fn/berth/tests/harness"
)

// provocation is a run of berth that has printed a message.
type provocation struct {
	args   []string
	stderr string
	// dir is the folder of the run, and backup has a copy of its files.
	dir, backup string
}

// fresh goes to a new repository, whose policy pins every image and has the given further fields.
func fresh(ts *testscript.TestScript, fields []string) {
	dir, err := os.MkdirTemp(ts.Getenv("WORK"), "case")
	ts.Check(err)
	ts.Check(os.Mkdir(filepath.Join(dir, ".git"), 0o755))
	ts.Check(ts.Chdir(dir))
	policy(ts, append([]string{"berth.yaml", "pin"}, fields...))
}

// put adds lines to a file. $REGISTRY expands even in quotes.
func put(ts *testscript.TestScript, args []string) {
	before, _ := os.ReadFile(ts.MkAbs(args[0])) // The file may be new.
	lines := strings.Join(args[1:], "\n") + "\n"
	write(ts, args[0], string(before)+strings.ReplaceAll(lines, "$REGISTRY", ts.Getenv("REGISTRY")))
}

// addObject adds a resource to a file. Its name may start with a namespace and a slash.
func addObject(ts *testscript.TestScript, args []string) {
	metadata := "{name: " + args[3] + "}"
	if namespace, name, ok := strings.Cut(args[3], "/"); ok {
		metadata = "{namespace: " + namespace + ", name: " + name + "}"
	}
	head := []string{args[0], "---", "apiVersion: " + args[1], "kind: " + args[2], "metadata: " + metadata}
	put(ts, append(head, args[4:]...))
}

// provoke runs berth, which must print a message of a cause. It must do so on a second run too, or
// else the message would go away without any remedy.
func provoke(ts *testscript.TestScript, args []string) {
	message := regexp.MustCompile(`(?m)^(warning|error) (` + args[0] + `: .*[^\]]|.* \[` + args[0] + `\])$`)
	p := provocation{args: args[1:], dir: ts.MkAbs("."), backup: worldOf(ts).t.TempDir()}
	for run := range 2 {
		_ = ts.Exec("berth", p.args...) // Only some messages are errors.
		p.stderr = ts.ReadFile("stderr")
		if !message.MatchString(p.stderr) {
			ts.Fatalf("run %d has no message of the cause %s", run+1, args[0])
		}
	}
	checkLengths(ts)
	ts.Check(os.CopyFS(p.backup, os.DirFS(p.dir)))
	worldOf(ts).provoked = p
}

func (p provocation) restore(ts *testscript.TestScript) {
	ts.Check(os.RemoveAll(p.dir))
	ts.Check(os.CopyFS(p.dir, os.DirFS(p.backup)))
}

var complaint = regexp.MustCompile(`(?m)^(warning|error) `)

func runWithoutComplaint(ts *testscript.TestScript, args ...string) {
	if ts.Exec("berth", args...) != nil || complaint.MatchString(ts.ReadFile("stderr")) {
		ts.Fatalf("berth %s still complains", strings.Join(args, " "))
	}
}

// mended runs berth with the arguments of provoke, unless it has its own. There must be no warning
// and no error now. After a compile, that goes for the gate too.
func mended(ts *testscript.TestScript, args []string) {
	p := worldOf(ts).provoked
	defer p.restore(ts)
	if len(args) == 0 {
		args = p.args
	}
	runWithoutComplaint(ts, args...)
	if args[0] == "compile" {
		runWithoutComplaint(ts, "check", "-R")
	}
}

// excused has the gate fail, pastes the entries that it offers, and sees it pass.
func excused(ts *testscript.TestScript, _ []string) {
	defer worldOf(ts).provoked.restore(ts)
	status(ts, []string{"1", "berth", "check", "-R"})
	pasteBlocks(ts, "excuse", ts.ReadFile("stderr"))
	runWithoutComplaint(ts, "check", "-R")
}

var offeredEntry = regexp.MustCompile(`add (\{reason: .*\}) to the policy's ignore`)

// paste takes what provoke has printed into the policy: the block that starts with "To cover" or
// "To excuse", or the entry in a message.
func paste(ts *testscript.TestScript, args []string) {
	stderr := worldOf(ts).provoked.stderr
	if args[0] != "entry" {
		pasteBlocks(ts, args[0], stderr)
		return
	}
	match := offeredEntry.FindStringSubmatch(stderr)
	if match == nil {
		ts.Fatalf("no entry is offered")
	}
	put(ts, []string{"berth.yaml", "  ignore:", "    - " + match[1]})
}

// pasteBlocks adds each block to the end of the file that its heading names.
func pasteBlocks(ts *testscript.TestScript, verb, stderr string) {
	blocks := regexp.MustCompile(`(?m)^To `+verb+` .* the spec of (.*):\n\n((?:  .*\n)+)`).FindAllStringSubmatch(stderr, -1)
	if blocks == nil {
		ts.Fatalf("no block is offered to %s anything", verb)
	}
	for _, block := range blocks {
		write(ts, block[1], ts.ReadFile(block[1])+block[2])
	}
}

// withoutRemedy are the causes whose messages offer none. berth-controller gives them during an outage.
var withoutRemedy = []string{"NotVerifiedAgain", "OwnerUnread", "RevisionUnread"}

// followed matches a use of provoke in a script. A test that follows a remedy in another way says so
// in a comment, such as "Follows the remedy of Plugin."
var followed = regexp.MustCompile(`(?m)(?:^provoke|(?:#|//) Follows the remedy of) (\w+)`)

func TestEveryRemedyIsFollowed(t *testing.T) {
	isFollowed := map[string]bool{}
	root := os.DirFS(harness.Root())
	for _, top := range []string{"fn", "tests"} {
		err := fs.WalkDir(root, top, func(path string, _ fs.DirEntry, err error) error {
			isTest := strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, ".txtar")
			if err != nil || !isTest {
				return err
			}
			text, err := fs.ReadFile(root, path)
			for _, match := range followed.FindAllSubmatch(text, -1) {
				isFollowed[string(match[1])] = true
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}

	// Another test holds this list to the code, which cannot be imported from here.
	page, err := fs.ReadFile(root, "docs/reference/results.md")
	entries := regexp.MustCompile("(?m)^- `(\\w+)`\\. ").FindAllSubmatch(page, -1)
	if err != nil || entries == nil {
		t.Fatalf("docs/reference/results.md lists no causes: %v", err)
	}
	for _, entry := range entries {
		cause := string(entry[1])
		if !isFollowed[cause] && !slices.Contains(withoutRemedy, cause) {
			t.Errorf("no test follows the remedy of %s", cause)
		}
	}
}
