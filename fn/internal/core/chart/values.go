package chart

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/api/report"
)

// Values are the values of a chart, as encoding/json decodes them.
type Values = map[string]any

type valuesReference struct {
	Kind, Name, ValuesKey, TargetPath string
	Literal, Optional                 bool
}

// ParseValues reads a values file as Helm does, in which an unquoted yes is true.
// It gives no error, since the parser's would quote the file.
func ParseValues(text []byte) (values Values, ok bool) {
	err := yaml.Unmarshal(text, &values)
	return values, err == nil
}

// Merge returns base with overrides laid over it. It copies only the maps that
// both have.
func Merge(base, overrides Values) Values {
	merged := make(Values, len(base))
	maps.Copy(merged, base)
	for key, value := range overrides {
		under, wasMap := merged[key].(Values)
		if over, isMap := value.(Values); isMap && wasMap {
			value = Merge(under, over)
		}
		merged[key] = value
	}
	return merged
}

// readValues merges the values in helm-controller's steps. Those let a targetPath
// change a map that is shared with the inline values, so it beats an inline
// image.tag, yet loses to an inline key at the top.
func (r *reading) readValues(spec releaseSpec) *Error {
	values, inline := Values{}, spec.Values
	for i, ref := range spec.ValuesFrom {
		field := fmt.Sprintf("spec.valuesFrom[%d]", i)
		if ref.Kind != "ConfigMap" && ref.Kind != "Secret" {
			return Errorf(report.InvalidResource, "Flux takes no values from the kind %q: write ConfigMap or Secret", ref.Kind).At(field)
		}
		text, err := r.referred(ref)
		switch {
		case err != nil:
			return err.At(field)
		case text == nil:
		case ref.TargetPath != "":
			values = Merge(values, inline)
			if !set(values, ref.TargetPath, *text, ref.Literal) {
				return Errorf(report.InvalidResource, "%s cannot be set at the targetPath %q: correct the path, or add `literal: true` if the value has a comma", ref, ref.TargetPath).At(field)
			}
		default:
			parsed, ok := ParseValues([]byte(*text))
			if !ok {
				return Errorf(report.InvalidResource, "%s is not a YAML map: correct it, or give it a targetPath", ref).At(field)
			}
			values = Merge(values, parsed)
		}
	}
	r.Values = Merge(values, inline)
	return nil
}

// referred returns the text of a reference, or nil if it adds nothing. For one
// value that berth cannot read it returns Unknown, so that a chart that requires
// the value still renders.
func (r *reading) referred(ref valuesReference) (*string, *Error) {
	lacking := func(why string) (*string, *Error) {
		r.lacks(fmt.Sprintf("the values in %s/%s %s", ref.Kind, ref.Name, why), keepValuesHere)
		if ref.TargetPath != "" && !ref.Optional {
			return new(Unknown), nil
		}
		return nil, nil
	}
	found, err := r.follow("", reference{ref.Kind, ref.Name, r.owner.Namespace})
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return lacking("are not in the repository")
	case len(found) > 1:
		return lacking("differ between " + found[0].File + " and " + found[1].File)
	}
	holder := found[0].Node
	exists := holder.Get("data").Get(ref.key()) != nil || holder.Get("stringData").Get(ref.key()) != nil
	text, ok := textOf(found[0], ref.key())
	switch {
	case !exists && ref.Optional:
		return nil, nil
	case !exists:
		return nil, Errorf(report.NotFound, "%s does not exist: correct valuesKey, or add `optional: true`", ref)
	case !ok:
		return nil, Errorf(report.InvalidResource, "%s is not base64: correct it, or move it to stringData", ref)
	case isEncrypted(text):
		return lacking("are encrypted")
	}
	if ref.Kind == "Secret" {
		r.addSecrets(text)
	}
	return &text, nil
}

// holdsOne reports whether a text holds one of some values, plain or in base64.
func holdsOne(text string, values iter.Seq[string]) bool {
	for value := range values {
		if len(value) >= shortest && (strings.Contains(text, value) || strings.Contains(text, base64.RawStdEncoding.EncodeToString([]byte(value)))) {
			return true
		}
	}
	return false
}

const keepValuesHere = "have the chart read its secrets from a Secret that it names, and keep the other values in the repository"

// lacks notes that the cluster has values that berth has not.
func (r *Release) lacks(cause, remedy string) {
	if r.LacksValues = true; !slices.Contains(r.Floats, Float{cause, remedy}) {
		r.Floats = append(r.Floats, Float{cause, remedy})
	}
}

func (ref valuesReference) key() string { return cmp.Or(ref.ValuesKey, "values.yaml") }

func (ref valuesReference) String() string {
	return fmt.Sprintf("the key %q of %s/%s", ref.key(), ref.Kind, ref.Name)
}

// isEncrypted recognises a value that sops has encrypted, and also a whole values
// file that it encrypted before a secretGenerator took it in.
func isEncrypted(text string) bool { return strings.Contains(text, "ENC[AES256_GCM,") }

// Texts yields every string and number among the values, as a template prints it.
func (r *Release) Texts() iter.Seq[string] { return texts(r.Values) }

func texts(values Values) iter.Seq[string] {
	return func(yield func(string) bool) {
		for value := range scalars(values) {
			_, isBool := value.(bool)
			if !isBool && !yield(fmt.Sprint(value)) {
				return
			}
		}
	}
}

// scalars yields every string, number and truth value among some values.
func scalars(values Values) iter.Seq[any] {
	return func(yield func(any) bool) { walk(values, yield) }
}

func walk(value any, yield func(any) bool) bool {
	switch v := value.(type) {
	case Values:
		for _, inner := range v {
			if !walk(inner, yield) {
				return false
			}
		}
	case []any:
		for _, inner := range v {
			if !walk(inner, yield) {
				return false
			}
		}
	case string, float64, bool:
		return yield(v)
	}
	return true
}
