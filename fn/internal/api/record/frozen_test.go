package record

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// frozen returns the text of the fixtures in tests/compat that have a name.
func frozen(t *testing.T, name string) string {
	t.Helper()
	paths, err := filepath.Glob("../../../../tests/compat/testdata/*/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(data)
	}
	return all.String()
}

func TestFrozenFixturesUseEveryFieldOfVersion1(t *testing.T) {
	recorded := frozen(t, "recorded.yaml")
	for _, field := range slices.Concat(reflect.VisibleFields(reflect.TypeFor[v1Header]()), reflect.VisibleFields(reflect.TypeFor[v1Line]())) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && !strings.Contains(recorded, `"`+name+`":`) {
			t.Errorf("no record in tests/compat has %q", name)
		}
	}
}

func TestFrozenFixturesUseEveryWord(t *testing.T) {
	source, err := os.ReadFile("words.go")
	if err != nil {
		t.Fatal(err)
	}
	recorded := frozen(t, "recorded-v2.yaml")
	words := regexp.MustCompile(`(?m)^\t\w+ += "([a-z][a-z ]*)"`).FindAllSubmatch(source, -1)
	if words == nil {
		t.Fatal("words.go has no words")
	}
	for _, word := range words {
		if !regexp.MustCompile(`(  |, )` + string(word[1]) + ` `).MatchString(recorded) {
			t.Errorf("no record in tests/compat has %q: add a folder to its testdata that does", word[1])
		}
	}
}
