package fluxoperator

// The templates of a ResourceSet run once for each input. Inputs come from providers, of which the
// ResourceSet itself is the first.

import (
	"encoding/json"
	"fmt"
	"hash/adler32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	k8sjson "k8s.io/apimachinery/pkg/util/json"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/fields"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// input is what a template gets from the function inputs.
type input = map[string]any

// maxPermutations is the operator's limit.
const maxPermutations = 10000

// inputsOf returns the inputs of a ResourceSet that are known.
func (e *Expansion) inputsOf(set *resource.Resource, finder Finder) []input {
	before := len(e.Gaps)
	providers := append([]*resource.Resource{set}, e.providersOf(set, finder)...)
	lacksProvider := len(e.Gaps) > before

	byProvider := make([][]input, len(providers))
	for i, provider := range providers {
		byProvider[i] = e.providedBy(provider)
	}
	strategy := set.Node.Get("spec").Get("inputStrategy")
	if fieldpath.NameOf(strategy) != "Permute" {
		return slices.Concat(byProvider...)
	}
	if lacksProvider {
		return nil // Each permutation has a part from that provider.
	}
	return e.permute(providers, byProvider, strategy.Get("includeEmptyProviders").Text() == "true")
}

// providersOf returns the providers in inputsFrom whose inputs are in the repository, sorted by name.
func (e *Expansion) providersOf(set *resource.Resource, finder Finder) []*resource.Resource {
	byName := map[string]*resource.Resource{}
	for _, at := range fieldpath.Root(set.Node).Key("spec").Key("inputsFrom").Items() {
		found, missing := findProviders(at.Node, set.Namespace, finder)
		if missing != nil {
			e.addGap(report.MissingProvider, at.String(), missing)
		}
		for _, provider := range found {
			kind := provider.Node.Get("spec").Get("type").Text()
			if kind == "Static" {
				byName[provider.Name] = provider
				continue
			}
			why := problem.Errorf("its provider %q asks a service for inputs (%s), so berth does not see what is made of them", provider.Name, kind).
				Fix("write the inputs into spec.inputs, or into a provider of the type Static")
			e.addGap(report.OutsideInputs, at.String(), why)
		}
	}
	var providers []*resource.Resource
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		providers = append(providers, byName[name])
		for _, use := range fields.Unfollowed(byName[name]) {
			e.addGap(report.UnfollowedField, "spec.inputsFrom", problem.Errorf("in its provider %q, %v", name, use.Problem))
		}
	}
	return providers
}

// findProviders returns the providers that an entry of inputsFrom means, or why they are not known.
func findProviders(entry *yamledit.Node, namespace string, finder Finder) ([]*resource.Resource, *problem.Error) {
	static := yamledit.Field{Key: "spec", Value: yamledit.Map().With("type", yamledit.String("Static")).With("defaultValues", yamledit.Map())}
	ref := gitops.Reference{Group: group, Kind: providerKind, Namespace: namespace, Name: fieldpath.NameOf(entry)}
	if ref.Name != "" {
		found := finder.Find(ref)
		if len(found) > 1 {
			return nil, ref.Ambiguous(found)
		}
		if found == nil {
			return nil, ref.StandIn(problem.Errorf("its provider %s is not among what is deployed with it", ref), static)
		}
		return found, nil
	}

	var written metav1.LabelSelector
	err := json.Unmarshal([]byte(entry.Get("selector").JSON()), &written)
	selector, invalid := metav1.LabelSelectorAsSelector(&written)
	if err != nil || invalid != nil || entry.Get("selector") == nil {
		return nil, problem.Errorf("it has neither a name nor a valid selector").Fix("correct it")
	}
	var found []*resource.Resource
	for _, r := range finder.Objects(gitops.Kind{Group: group, Name: providerKind}) {
		own := labels.Set{}
		for key, value := range r.Node.Get("metadata").Get("labels").Fields() {
			own[key] = value.Text()
		}
		if r.MayBeIn(namespace) && selector.Matches(own) {
			found = append(found, r)
		}
	}
	if found == nil {
		return nil, problem.Errorf("no provider that is deployed with it has the labels %q", selector).
			Fix("add the providers, with their labels, to a file that spec.repository.assume lists")
	}
	return found, nil
}

// providedBy returns the inputs of the ResourceSet itself, or of a static provider.
func (e *Expansion) providedBy(provider *resource.Resource) []input {
	spec := provider.Node.Get("spec")
	nodes, field := spec.Get("inputs").Items(), "spec.inputs"
	if provider.Kind == providerKind {
		// The operator derives the id from the UID that the cluster gives the provider.
		nodes = []*yamledit.Node{spec.Get("defaultValues").With("id", yamledit.String(resource.Unknown))}
		field = "spec.inputsFrom"
	}
	// A template may decide by such an input which objects there are.
	if provider.Unfilled != nil && yamledit.List(nodes...).HasString(resource.HasVariable) {
		e.addGap(report.UnknownInput, field, problem.Errorf("an input holds a variable: %v", provider.Unfilled))
	}

	var inputs []input
	for _, node := range nodes {
		in := input{}
		if err := k8sjson.Unmarshal([]byte(node.JSON()), &in); err != nil || in == nil {
			e.addGap(report.BrokenTemplate, field, problem.Errorf("an input is not a map").Fix("correct it"))
			continue
		}
		in["provider"] = input{"apiVersion": provider.APIVersion, "kind": provider.Kind, "name": provider.Name, "namespace": provider.Namespace}
		inputs = append(inputs, in)
	}
	return inputs
}

// permute returns each combination of one input from every provider. A template finds those under the
// names of the providers.
func (e *Expansion) permute(providers []*resource.Resource, byProvider [][]input, includesEmpty bool) []input {
	type permutation struct {
		input input
		// choices are such as "regions=0".
		choices []string
	}
	permutations := []permutation{{input: input{}}}
	for i, inputs := range byProvider {
		if len(inputs) == 0 && !includesEmpty {
			continue
		}
		if len(permutations)*len(inputs) > maxPermutations {
			why := problem.Errorf("its inputs have more than %d permutations, which the operator refuses", maxPermutations).Fix("split the ResourceSet")
			e.addGap(report.BrokenTemplate, "spec.inputStrategy", why)
			return nil
		}
		key := keyOf(providers[i].Name)
		var longer []permutation
		for _, p := range permutations {
			for j, in := range inputs {
				next := permutation{input: maps.Clone(p.input), choices: append(slices.Clone(p.choices), fmt.Sprintf("%s=%d", key, j))}
				next.input[key] = in
				longer = append(longer, next)
			}
		}
		permutations = longer
	}

	var inputs []input
	for _, p := range permutations {
		if p.choices != nil {
			p.input["id"] = strconv.FormatUint(uint64(adler32.Checksum([]byte(strings.Join(p.choices, "/")))), 10)
			inputs = append(inputs, p.input)
		}
	}
	return inputs
}

// keyOf returns the name of a provider as a template spells it: my-app.v2 becomes my_app_v2.
func keyOf(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), unicode.IsPunct), "_")
}
