package kustomize

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// TestCacheNeverChangesAResult changes repositories at random. After each change it builds every
// folder with a cache that has seen all earlier states, and without any.
func TestCacheNeverChangesAResult(t *testing.T) {
	const seeds, changes = 3, 20
	s := newTestStore(t) // The repositories share it, as they do the user's.
	var recalled, failed, all int
	for seed := range uint64(seeds) {
		repo := newRandomRepository(seed)
		for change := range changes {
			repo.checkOut(t)
			for i := range randomFolders {
				options := repo.options()
				want := buildBothWays(t, folderName(i), options)
				options.Cache = newCache(s)
				got := buildBothWays(t, folderName(i), options)
				if diff := cmp.Diff(want, got); diff != "" {
					t.Fatalf("seed %d, change %d, %s (-without the cache +with it):\n%s", seed, change, folderName(i), diff)
				}
				all++
				if !options.Cache.ranKustomize() {
					recalled++
				}
				if strings.HasPrefix(want, "error") {
					failed++
				}
			}
			repo.change()
		}
	}
	t.Logf("of %d builds, %d came from the cache and %d failed", all, recalled, failed)
	if recalled < all/4 || failed == 0 || failed > all/2 {
		t.Error("the mix of builds shows too little")
	}
}

// buildBothWays describes a build and, if that leaves a generated file out, the build with it.
func buildBothWays(t *testing.T, dir string, options Options) string {
	result, err := Build(dir, options)
	text := describe(t, result, err)
	if err == nil && result.Compiled != nil {
		result, err = result.Rebuild(nil)
		text += describe(t, result, err)
	}
	return text
}

const randomFolders = 4

func folderName(i int) string { return fmt.Sprint("d", i) }

// randomRepository has kustomizations that may each include the one before.
type randomRepository struct {
	*rand.Rand
	// files has the content of each file. One that starts with linkPrefix is a symbolic link.
	files tree
	// earlier holds former states, to which a change may go back as a checkout of another branch does.
	earlier []tree
}

const linkPrefix = "-> "

// randomFiles are the names of the files in each folder.
var randomFiles = []string{"kustomization.yaml", "pod.yaml", "secret.yaml", "patch.yaml", "config.env", GeneratedFile, "part/kustomization.yaml"}

func newRandomRepository(seed uint64) *randomRepository {
	r := &randomRepository{Rand: rand.New(rand.NewPCG(seed, 0)), files: tree{}}
	for folder := range randomFolders {
		for _, name := range randomFiles {
			r.fill(folder, name)
		}
	}
	return r
}

func (r *randomRepository) oneOf(choices ...string) string { return choices[r.IntN(len(choices))] }

// fill gives a file new content. There are few choices, so that equal states come up again.
func (r *randomRepository) fill(folder int, name string) {
	own := folderName(folder)
	value := r.oneOf("a", "b", "c")
	var text string
	switch name {
	case "kustomization.yaml":
		text = r.kustomization(folder)
	case "pod.yaml":
		local := r.oneOf("false", "false", "false", "true")
		text = fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {config.kubernetes.io/local-config: '%s'}}, "+
			"spec: {containers: [{name: main, image: 'app:%s', envFrom: [{configMapRef: {name: %[1]s}}]}]}}", own, local, value)
	case "secret.yaml":
		text = fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: {key: '%s%s'}}", own, r.oneOf(sopsPrefix, sopsPrefix, sopsPrefix, ""), value)
	case "patch.yaml":
		text = "{apiVersion: v1, kind: Pod, metadata: {name: any, labels: {patched: " + value + "}}}"
	case "config.env":
		text = "KEY=" + value
	case GeneratedFile:
		text = "{apiVersion: builtin, kind: ImageTagTransformer, metadata: {name: tag}, imageTag: {name: app, newTag: pinned-" + value + "}}"
	default:
		text = component + "commonAnnotations: {part: " + value + "}"
	}
	r.files[own+"/"+name] = text
}

func (r *randomRepository) kustomization(folder int) string {
	resources := "pod.yaml" + r.oneOf("", ", secret.yaml")
	if folder > 0 {
		resources += r.oneOf("", ", ../"+folderName(folder-1), ", ../"+folderName(r.IntN(folder)))
	}
	lines := []string{"resources: [" + resources + "]"}
	for _, line := range []string{
		"namespace: " + r.oneOf("a", "b"),
		"namePrefix: " + r.oneOf("a-", "b-"),
		"patches: [{path: patch.yaml, target: {kind: Pod}}]",
		"configMapGenerator: [{name: " + folderName(folder) + ", envs: [config.env]}]",
		"components: [part]",
		"transformers: [" + GeneratedFile + "]",
	} {
		if r.IntN(3) == 0 {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// change edits, adds, deletes, renames or links one file, or goes back to an earlier state.
func (r *randomRepository) change() {
	r.earlier = append(r.earlier, maps.Clone(r.files))
	paths := slices.Sorted(maps.Keys(r.files))
	path := r.oneOf(paths...)
	folder := r.IntN(randomFolders)
	switch r.IntN(12) {
	case 0:
		delete(r.files, path)
	case 1:
		r.rename(path, folderName(folder)+"/"+r.oneOf(randomFiles...))
	case 2:
		r.rename(folderName(folder)+"/kustomization.yaml", folderName(folder)+"/kustomization.yml")
	case 3:
		r.files[folderName(folder)+"/Kustomization"] = r.kustomization(folder)
	case 4:
		name := r.oneOf("patch.yaml", "config.env", "kustomization.yaml")
		r.files[folderName(folder)+"/"+name] = linkPrefix + "../" + folderName((folder+1)%randomFolders) + "/" + name
	case 5, 6:
		r.files = maps.Clone(r.earlier[r.IntN(len(r.earlier))])
	case 7:
		r.fill(folder, "kustomization.yaml")
	default:
		r.fill(folder, r.oneOf(randomFiles...))
	}
}

func (r *randomRepository) rename(from, to string) {
	if text, exists := r.files[from]; exists {
		delete(r.files, from)
		r.files[to] = text
	}
}

// checkOut writes the files to a new folder, and makes that the current one.
func (r *randomRepository) checkOut(t *testing.T) {
	tree{".git/HEAD": ""}.Enter(t)
	for path, text := range r.files {
		target, isLink := strings.CutPrefix(text, linkPrefix)
		if !isLink {
			write(t, path, text)
			continue
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.Symlink(target, path) // Where there are no links, the file is missing.
	}
}

// options returns one of the ways to build a folder.
func (r *randomRepository) options() Options {
	switch r.IntN(8) {
	case 0:
		return Options{Unrestricted: true}
	case 1:
		suffix := yamledit.String(r.oneOf("-a", "-b"))
		edit := func(k *Kustomization) { k.Set("nameSuffix", suffix) }
		return Options{Deployment: &Deployment{Root: files.Resolve("."), Edit: edit}}
	case 2:
		return Options{Overlay: Overlay{files.Resolve("d0/config.env"): []byte("KEY=" + r.oneOf("x", "y"))}}
	default:
		return Options{Uncompiled: true}
	}
}
