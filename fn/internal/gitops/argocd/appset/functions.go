package appset

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/gitops/bounded"
	"berth.fn/berth/fn/internal/memo"
)

// unknowable are the functions that sprig counts as hermetic, although they use chance or the clock,
// or take seconds. berth could not know what they give in the cluster.
var unknowable = []string{
	"ago", "bcrypt", "derivePassword", "durationRound", "encryptAES", "htpasswd", "randInt", "shuffle",
	"genCA", "genCAWithKey", "genPrivateKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
}

// functions returns those of Argo CD's Go templates that give the same on every machine.
var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	for _, name := range unknowable {
		delete(all, name)
	}
	// sprig gives these in a random order.
	all["keys"] = sortedKeys
	all["values"] = sortedValues

	all["normalize"] = normalize
	all["slugify"] = slugify
	all["toYaml"] = toYAML
	all["fromYaml"] = fromYAML[map[string]any]
	all["fromYamlArray"] = fromYAML[[]any]
	return all
})

func sortedKeys(dicts ...map[string]any) []string {
	var keys []string
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	var values []any
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

var notInName = memo.Regexp(`[^a-z0-9.-]`)

// normalize makes a text fit to be the name of a resource.
func normalize(text string) string {
	const longest = 253
	name := notInName().ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(len(name), longest)], ".-")
}

// slugify takes the text last. Before it may stand the greatest length, and then whether to keep words
// whole. It panics on other arguments, which the template turns into an error.
func slugify(arguments ...any) string {
	length, keepsWords := 50, true
	if len(arguments) > 1 {
		length = arguments[0].(int)
	}
	if len(arguments) > 2 {
		keepsWords = arguments[1].(bool)
	}
	return bounded.Slug(normalize(arguments[len(arguments)-1].(string)), length, keepsWords)
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func fromYAML[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}
