package docs_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"berth.fn/berth/tests/harness"
)

// outsideImports names the only folders that may import some other packages.
var outsideImports = map[string][]string{
	"github.com/sigstore":                    {"oci/signature"},
	"github.com/google/go-containerregistry": {"oci/registry", "oci/signature"},
	"net":                                    {"oci/registry", "oci/signature", "render/helm", "render/kustomize", "controller"},
	"os":                                     {"oci/registry", "oci/signature", "render", "gentable", "gitops", "deliver", "command", "fn/cli", "controller", "fn/cmd"},
	"sigs.k8s.io/kustomize/api":              {"render", "gentable", "gitops", "deliver"},
	"github.com/spf13/cobra":                 {"fn/cli", "fn/cmd"},
}

// within reports whether a package is, or lies below, one of some folders.
func within(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
}

// folderRow matches a row of the table of folders, such as "| `fn/cli` | Flags and printing |".
var folderRow = regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|[^|]*\\|$")

func TestImportsFollowTheArchitecture(t *testing.T) {
	rows := folderRow.FindAllStringSubmatch(read(t, "docs/contributing/architecture.md"), -1)
	rowOf := func(pkg string) int {
		return slices.IndexFunc(rows, func(row []string) bool { return within(pkg, row[1]) })
	}
	short := strings.NewReplacer("berth.fn/berth/fn/internal/", "", "berth.fn/berth/", "")
	list := harness.Command{Dir: harness.Root()}.Run(t, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./fn/...").Stdout
	for line := range strings.Lines(list) {
		paths := strings.Fields(line)
		pkg := short.Replace(paths[0])
		if rowOf(pkg) < 0 {
			t.Errorf("docs/contributing/architecture.md has no row for %s", pkg)
			continue
		}
		for _, path := range paths[1:] {
			own := short.Replace(path)
			if own != path && rowOf(own) > rowOf(pkg) {
				t.Errorf("%s imports %s, which comes after it in docs/contributing/architecture.md", pkg, own)
			}
			for folder, users := range outsideImports {
				if within(path, folder) && path != "net/url" && !within(pkg, users...) {
					t.Errorf("%s imports %s, which only %v may", pkg, path, users)
				}
			}
		}
	}
}

// The page shows each interface without its comments, and names the files in which to add one.
func TestTheArchitectureShowsTheCodeAsItIs(t *testing.T) {
	page := read(t, "docs/contributing/architecture.md")
	goComment := regexp.MustCompile(`(?m)^\s*//.*\n`)
	for name, path := range map[string]string{"Deployer": "gitops/gitops.go", "Renderer": "render/render.go", "Delivery": "deliver/deliver.go"} {
		code := goComment.ReplaceAllString(read(t, "fn/internal/"+path), "")
		declaration := regexp.MustCompile(`type ` + name + ` interface \{[^}]*\}`).FindString(code)
		if declaration == "" || !strings.Contains(page, declaration) {
			t.Errorf("the page does not show the %s of %s", name, path)
		}
	}
	for _, mention := range regexp.MustCompile("`(\\w+)` in\\s`(command/[\\w/]+\\.go)`").FindAllStringSubmatch(page, -1) {
		name, path := mention[1], mention[2]
		if !regexp.MustCompile(`(?m)^(var|func \(.*\)) ` + name + `\b`).MatchString(read(t, "fn/internal/"+path)) {
			t.Errorf("%s has no %s", path, name)
		}
	}
}

// TestOnlyTheControllerLinksKubernetesClients keeps the function small, and the
// demo quick to build.
func TestOnlyTheControllerLinksKubernetesClients(t *testing.T) {
	heavy := []string{"berth.fn/berth/fn/internal/controller", "sigs.k8s.io/controller-runtime", "k8s.io/client-go", "k8s.io/api", "github.com/prometheus"}
	root := harness.Command{Dir: harness.Root()}
	for program, want := range map[string]bool{".": false, "./tests/tools/demo": false, "./fn/cmd/berth-controller": true} {
		packages := strings.Fields(root.Run(t, "go", "list", "-deps", program).Stdout)
		for _, folder := range heavy {
			if got := slices.ContainsFunc(packages, func(pkg string) bool { return within(pkg, folder) }); got != want {
				t.Errorf("whether %s links %s is %v", program, folder, got)
			}
		}
	}
	if strings.Contains(root.Run(t, "go", "list", "-deps", ".").Stdout, "/cel-go/") {
		t.Error("berth links CEL, which only the API server has to run")
	}
	harness.Need(t, "make")
	if commands := root.Run(t, "make", "--dry-run", "demo").Stdout; strings.Contains(commands, "fn/cmd") || strings.Contains(commands, "./...") {
		t.Errorf("make demo builds more than berth and the demo:\n%s", commands)
	}
}
