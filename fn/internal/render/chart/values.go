package chart

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Values are the values of a chart, as encoding/json decodes them.
type Values = map[string]any

// ParseValues reads a values file as Helm does, in which an unquoted yes is true.
// It gives no error, since the parser's would quote the file.
func ParseValues(text []byte) (values Values, ok bool) {
	err := yaml.Unmarshal(text, &values)
	return values, err == nil
}

// ParseValuesFile is ParseValues for a file that Helm itself gets. It merges all of its documents.
func ParseValuesFile(data []byte) (values Values, ok bool) {
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(yamledit.ToUTF8(data))))
	for {
		text, err := documents.Read()
		if err != nil {
			return values, errors.Is(err, io.EOF)
		}
		document, ok := ParseValues(text)
		if !ok {
			return nil, false
		}
		values = Merge(values, document)
	}
}

// Merge returns base with overrides laid over it. It copies only the maps that
// both have.
func Merge(base, overrides Values) Values {
	merged := make(Values, len(base))
	maps.Copy(merged, base)
	for key, value := range overrides {
		under, wasMap := merged[key].(Values)
		over, isMap := value.(Values)
		if wasMap && isMap {
			value = Merge(under, over)
		}
		merged[key] = value
	}
	return merged
}

// Texts returns every string and number among the values, as a template prints it.
func (r *Release) Texts() []string { return texts(r.Values) }

func texts(values Values) []string {
	var printed []string
	for _, value := range scalars(values) {
		if _, isBool := value.(bool); !isBool {
			printed = append(printed, fmt.Sprint(value))
		}
	}
	return printed
}

// scalars returns every string, number and truth value in some decoded JSON.
func scalars(value any) []any {
	var found []any
	switch value := value.(type) {
	case Values:
		for _, field := range value {
			found = append(found, scalars(field)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, scalars(item)...)
		}
	case string, float64, bool:
		found = append(found, value)
	}
	return found
}
