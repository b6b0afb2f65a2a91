package site

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/api/config"
)

const (
	docsPage       = "../../../../docs/reference/kinds.md"
	catalogPage    = "../../../../docs/contributing/catalog.md"
	generatedStart = "<!-- generated from the catalog: start -->\n"
	generatedEnd   = "<!-- generated from the catalog: end -->\n"
)

func readDocs(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestDocsListTheCatalog(t *testing.T) { checkGenerated(t, docsPage, catalogTables()) }

// checkGenerated compares the generated part of a page, or with UPDATE=1 rewrites it.
func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	before, rest, _ := strings.Cut(readDocs(t, path), generatedStart)
	tables, after, ok := strings.Cut(rest, generatedEnd)
	switch {
	case !ok:
		t.Fatalf("%s lacks its markers", path)
	case tables == want:
	case os.Getenv("UPDATE") == "1":
		if err := os.WriteFile(path, []byte(before+generatedStart+want+generatedEnd+after), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("%s is out of date: run UPDATE=1 go test ./fn/internal/engine/site", path)
	}
}

func TestDocsNameEveryField(t *testing.T) {
	forAuthors, err := os.ReadFile(catalogPage)
	if err != nil {
		t.Fatal(err)
	}
	page := readDocs(t, docsPage) + string(forAuthors)
	for _, entry := range []any{config.Kind{}, config.Part{}, config.Withhold{}, config.Immutability{}, handedOnEntry{}, parsedVariable{}, config.ContainerDefault{}, config.Default{}, config.Embedded{}} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(entry)) {
			if name := field.Tag.Get("json"); name != "" && !strings.Contains(page, code(name)) {
				t.Errorf("neither %s nor %s explains %s of %T", docsPage, catalogPage, name, entry)
			}
		}
	}
}

func catalogTables() string {
	var b strings.Builder
	b.WriteString("\n| Group | Kinds | Settings | Parts |\n|---|---|---|---|\n")
	type row struct{ group, settings, parts string }
	var rows []row
	var opaque []string
	kinds := map[row][]string{}
	for _, entry := range builtinCatalog().kinds {
		k := *entry.decoded()
		if k.Opaque {
			opaque = append(opaque, code(strings.TrimPrefix(k.Group+"/"+k.Kind, "/")))
			continue
		}
		r := row{cmp.Or(code(k.Group), "core"), settingsOf(k), partsOf(k)}
		if kinds[r] == nil {
			rows = append(rows, r)
		}
		kinds[r] = append(kinds[r], strings.Join(append([]string{k.Kind}, k.Versions...), " "))
	}
	for _, r := range rows {
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", r.group, strings.Join(kinds[r], ", "), r.settings, r.parts)
	}
	b.WriteString("\n| Pinned inside strings | Names |\n|---|---|\n")
	var variables, flags, keys, paths []string
	for _, e := range builtinCatalog().Embedded {
		variables, flags = append(variables, code(e.Env)), append(flags, code(e.Arg))
		keys, paths = append(keys, code(e.ConfigMapKey)), append(paths, code(e.Path.String()))
	}
	fmt.Fprintf(&b, "| Variables | %s |\n| Flags | %s |\n| ConfigMap keys | %s |\n| Paths | %s |\n", list(variables), list(flags), list(keys), list(paths))
	fmt.Fprintf(&b, "\nNever searched: %s.\n\n", list(opaque))
	return b.String()
}

func settingsOf(k config.Kind) string {
	all := []config.Fields{k.Fields}
	for _, p := range k.Parts {
		all = append(all, p.Fields)
	}
	var names []string
	settings := []config.Setting{config.Images, config.PullPolicy}
	for _, s := range config.PodSettings {
		settings = append(settings, s.Name)
	}
	for _, setting := range settings {
		withheld := slices.ContainsFunc(k.Withhold, func(w config.Withhold) bool {
			return w.Setting == setting && w.Value == "" && w.When.IsZero() && w.ContainersAt.IsZero()
		})
		if !withheld && (k.PodSpecs != nil || slices.ContainsFunc(all, func(f config.Fields) bool { return takes(f, setting) })) {
			names = append(names, string(setting))
		}
	}
	if len(names) == len(settings) {
		return "all"
	}
	return cmp.Or(list(names), "none")
}

func takes(f config.Fields, setting config.Setting) bool {
	switch setting {
	case config.Images:
		return f.Containers != nil || !f.Image.IsZero()
	case config.PullPolicy:
		return f.Containers != nil || !f.PullPolicy.IsZero()
	case config.ImagePullSecrets:
		return !f.ImagePullSecrets.IsZero() || !f.PullSecretNames.IsZero()
	}
	return slices.ContainsFunc(config.PodSettings[:], func(s config.PodSetting) bool { return s.Name == setting && !s.Path(&f).IsZero() })
}

func partsOf(k config.Kind) string {
	var names []string
	for _, p := range k.Parts {
		names = append(names, cmp.Or(code(p.Name), "each by its name"))
	}
	return list(names)
}

func code(s string) string {
	if s == "" {
		return ""
	}
	return "`" + s + "`"
}

func list(items []string) string {
	return strings.Join(slices.DeleteFunc(items, func(s string) bool { return s == "" }), ", ")
}
