package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/distribution/reference"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// shorthands stand for the settings that most cases ask for. They hold in the
// header, and between « and ».
var shorthands = strings.NewReplacer(
	"ALL", "pullPolicy: Always, tolerations: [{key: new, operator: Exists}], nodeSelector: {pool: new}, imagePullSecrets: [{name: new}]",
	"POD", ", tolerations: [{key: new, operator: Exists}], nodeSelector: {pool: new}, imagePullSecrets: [{name: new}]",
	"PULL", ", imagePullPolicy: Always",
	"NEW", "{key: new, operator: Exists}",
)

var (
	heading   = regexp.MustCompile(`(?m)^--- (\S+) (\S+) (.+)$`)
	change    = regexp.MustCompile(`«(?:([^→»]*)→)?([^»]*)»`)
	addedLine = regexp.MustCompile(`(?m)^ *«[^→»]*»\n`)
	marked    = regexp.MustCompile(`(\w(?:[\w./-]|:\w)*)@(PIN|WARN)`)
)

type testCase struct {
	name    string
	Spec    map[string]any `yaml:"spec"`
	Results []string       `yaml:"results"`
	// text is the manifests, with their marks.
	text string
}

func readCases(t *testing.T, file string) []testCase {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var cases []testCase
	for _, section := range txtar.Parse(data).Files {
		body := string(section.Data)
		start := heading.FindStringIndex(body)[0]
		c := testCase{name: section.Name, text: heading.ReplaceAllStringFunc(body[start:], expandHeading)}
		decoder := yaml.NewDecoder(strings.NewReader("---\n" + shorthands.Replace(body[:start])))
		decoder.KnownFields(true)
		if err := decoder.Decode(&c); err != nil {
			t.Fatalf("%s: %s: %v", file, c.name, err)
		}
		cases = append(cases, c)
	}
	return cases
}

func expandHeading(line string) string {
	m := heading.FindStringSubmatch(line)
	metadata := "\n  name: " + m[3]
	if strings.HasPrefix(m[3], "{") {
		metadata = " " + m[3]
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:%s", m[1], m[2], metadata)
}

func (c testCase) input() string {
	text := addedLine.ReplaceAllString(c.text, "")
	return marked.ReplaceAllString(change.ReplaceAllString(text, "$1"), "$1")
}

// output returns what must come out, once the images with the given marks are pinned.
func (c testCase) output(pinned ...string) string {
	text := change.ReplaceAllStringFunc(c.text, func(s string) string {
		return shorthands.Replace(change.FindStringSubmatch(s)[2])
	})
	return marked.ReplaceAllStringFunc(text, func(s string) string {
		image, mark, _ := strings.Cut(s, "@")
		for _, p := range pinned {
			if p == mark {
				return pin(image)
			}
		}
		return image
	})
}

// images returns the images that have a mark, or with "" any mark.
func (c testCase) images(mark string) []string {
	var images []string
	for _, m := range marked.FindAllStringSubmatch(change.ReplaceAllString(c.text, "$2"), -1) {
		if cmp.Or(mark, m[2]) == m[2] {
			images = append(images, m[1])
		}
	}
	return images
}

// with returns the case with more entries in the lists of its spec.
func (c testCase) with(more map[string][]any) testCase {
	spec := map[string]any{}
	maps.Copy(spec, c.Spec)
	for key, entries := range more {
		list, _ := spec[key].([]any)
		spec[key] = append(list[:len(list):len(list)], entries...)
	}
	c.Spec = spec
	return c
}

// policy is offline, so that an image that no case expects fails the run.
func (c testCase) policy() any {
	spec := map[string]any{"offline": true, "images": []any{map[string]any{"match": "*"}}}
	maps.Copy(spec, c.Spec)
	return document("WorkloadPolicy", spec)
}

func (c testCase) lock() any {
	entries, seen := []any{}, map[string]bool{}
	for _, image := range c.images("") {
		if name := normalized(image); !seen[name] {
			seen[name] = true
			entries = append(entries, map[string]any{"image": name, "digest": digest(image)})
		}
	}
	return document("ImageLock", map[string]any{"images": entries})
}

func document(kind string, spec any) any {
	return map[string]any{"apiVersion": "berth.fn/v1", "kind": kind, "metadata": map[string]any{"name": "test"}, "spec": spec}
}

func normalized(image string) string {
	name, err := reference.ParseDockerRef(image)
	if err != nil {
		panic(fmt.Sprintf("the marked image %q: %v", image, err))
	}
	return name.String()
}

func digest(image string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(normalized(image))))
}

func pin(image string) string {
	if !strings.Contains(image[strings.LastIndexByte(image, '/')+1:], ":") {
		image += ":latest"
	}
	return image + "@" + digest(image)
}
