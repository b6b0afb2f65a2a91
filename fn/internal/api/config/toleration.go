package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Toleration lets a pod run on nodes with a taint, as in a pod spec.
type Toleration struct {
	// Key is that of the taint. Without it the operator must be Exists, and all
	// taints are meant.
	Key string `json:"key"`
	// Operator is Equal by default. Lt and Gt need the cluster's feature gate
	// TaintTolerationComparisonOperators.
	Operator string `json:"operator" jsonschema:"enum=,enum=Equal,enum=Exists,enum=Lt,enum=Gt"`
	// Value is that of the taint. An unquoted true or 1 means the string.
	Value strict.Scalar `json:"value"`
	// Effect is that of the taint. Without it, all effects are meant.
	Effect string `json:"effect" jsonschema:"enum=,enum=NoSchedule,enum=PreferNoSchedule,enum=NoExecute"`
	// TolerationSeconds is how long the pod stays after a NoExecute taint
	// appears. Without it, the pod stays for good.
	TolerationSeconds *int64 `json:"tolerationSeconds"`
}

const (
	opEqual   = "Equal"
	opExists  = "Exists"
	noExecute = "NoExecute"
)

// signs maps an operator to what String writes between the key and the value. Exists has no value,
// and so no sign.
var signs = map[string]string{"": "=", opEqual: "=", "Lt": "<", "Gt": ">"}

// ReadToleration reads an entry of a pod's tolerations. Malformed fields read as empty.
func ReadToleration(n *yamledit.Node) Toleration {
	text := func(key string) string { return fieldpath.Text(n.Get(key)) }
	t := Toleration{Key: text("key"), Operator: text("operator"), Value: strict.Scalar(text("value")), Effect: text("effect")}
	if seconds, err := strconv.ParseInt(text("tolerationSeconds"), 0, 64); err == nil {
		t.TolerationSeconds = &seconds
	}
	return t
}

// Node returns the toleration as it is written into a pod.
func (t Toleration) Node() *yamledit.Node {
	var n *yamledit.Node
	add := func(key, value string) {
		if value != "" {
			n = n.With(key, yamledit.String(value))
		}
	}
	add("key", t.Key)
	add("operator", t.Operator)
	add("value", string(t.Value))
	add("effect", t.Effect)
	if t.TolerationSeconds != nil {
		n = n.With("tolerationSeconds", yamledit.Int(*t.TolerationSeconds))
	}
	return n
}

// String returns the toleration in kubectl's syntax for taints, such as
// dedicated=web:NoSchedule, with * for any key and (30s) for tolerationSeconds. Two
// tolerations are equal if their strings are.
func (t Toleration) String() string {
	s := cmp.Or(t.Key, "*")
	if sign, ok := signs[t.Operator]; ok {
		s += sign + string(t.Value)
	}
	if t.Effect != "" {
		s += ":" + t.Effect
	}
	if t.TolerationSeconds != nil {
		s += fmt.Sprintf("(%ds)", *t.TolerationSeconds)
	}
	return s
}

// ToleratesEverything reports whether t matches every taint, with no time limit.
func (t Toleration) ToleratesEverything() bool {
	return t.Key == "" && t.Operator == opExists && t.Effect == ""
}

// Shadows reports whether t would get a pod evicted sooner than a later toleration in the same list
// asks for. Kubernetes takes the time until eviction from the first toleration that matches a taint.
func (t Toleration) Shadows(later Toleration) bool {
	concernsEviction := later.Effect == "" || later.Effect == noExecute
	if t.TolerationSeconds == nil || !concernsEviction {
		return false
	}
	sooner := later.TolerationSeconds == nil || *t.TolerationSeconds < *later.TolerationSeconds
	sameKey := t.Key == "" || later.Key == "" || t.Key == later.Key
	sameValue := t.Operator == opExists || later.Operator == opExists || t.Value == later.Value
	return sooner && sameKey && sameValue
}

// Validate applies the API server's rules.
func (t *Toleration) Validate(mistakes *strict.Mistakes) {
	if t.Key == "" && t.Operator != opExists {
		mistakes.Addf("operator", "a toleration without a key needs operator: Exists")
	}
	if t.Key != "" {
		check(mistakes, "key", t.Key, validation.IsQualifiedName)
	}
	value := string(t.Value)
	switch t.Operator {
	case opExists:
		if value != "" {
			mistakes.Addf("value", "operator Exists takes no value").Fix("remove it, or use Equal")
		}
	case "Lt", "Gt":
		number, err := strconv.ParseInt(value, 10, 64)
		if err != nil || strconv.FormatInt(number, 10) != value {
			mistakes.Addf("value", "operator %s needs a decimal integer, not %q", t.Operator, value)
		}
	default:
		check(mistakes, "value", value, validation.IsValidLabelValue)
	}
	if t.TolerationSeconds != nil && t.Effect != noExecute {
		mistakes.Addf("effect", "tolerationSeconds needs effect: NoExecute")
	}
}

// parseTaint reads key[=value][:effect] as the toleration of that taint.
func parseTaint(s string) Toleration {
	rest, effect, _ := strings.Cut(s, ":")
	key, value, hasValue := strings.Cut(rest, "=")
	t := Toleration{Key: key, Operator: opExists, Value: strict.Scalar(value), Effect: effect}
	if hasValue {
		t.Operator = opEqual
	}
	return t
}
