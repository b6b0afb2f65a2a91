package crd

import (
	"slices"
	"strings"
)

// object is the schema of an object, with its keys indexed for the rules that look at a field's
// neighbours.
type object struct {
	schema
	// foldedKeys holds each key as fold returns it.
	foldedKeys map[string]bool
	// validationText is the text of all the object's validations.
	validationText string
}

func newObject(s schema) object {
	o := object{schema: s, foldedKeys: map[string]bool{}, validationText: s.validations().JSON()}
	for key := range s.fields() {
		o.foldedKeys[fold(key)] = true
	}
	return o
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "")

// fold returns a key in lower case and without separators, so that imagePullPolicy and
// image_pull_policy are equal.
func fold(key string) string { return withoutSeparators.Replace(strings.ToLower(key)) }

// hasAny reports whether the object has one of some keys, which are given as fold returns them.
func (o object) hasAny(foldedKeys ...string) bool {
	return slices.ContainsFunc(foldedKeys, func(key string) bool { return o.foldedKeys[key] })
}

// showsPods reports whether the object has a field that is typical of pods.
func (o object) showsPods() bool {
	for key := range o.foldedKeys {
		if strings.HasSuffix(key, "pullpolicy") || strings.HasSuffix(key, "pullsecrets") || strings.HasSuffix(key, "containers") {
			return true
		}
	}
	if o.hasAny("nodeselector", "affinity", "nodeaffinity") || o.field("resources").hasFields("limits") {
		return true
	}
	// Other things than pods have each of these too, so it takes two.
	return o.hasAny("image") && o.hasAny("tolerations", "env", "replicas")
}

// workloadKeys are the keys by which a kind offers a choice of workload.
var workloadKeys = []string{"deployment", "statefulset", "daemonset"}

// offersChoiceOfWorkload reports whether a key is one of several kinds of workload in the object,
// as deployment is beside daemonSet. Creating such a field would choose it.
func (o object) offersChoiceOfWorkload(key string) bool {
	key = fold(key)
	if !slices.Contains(workloadKeys, key) {
		return false
	}
	return slices.ContainsFunc(workloadKeys, func(other string) bool { return other != key && o.foldedKeys[other] })
}

// validatesPresenceOf reports whether a validation of the object may depend on a field being there.
func (o object) validatesPresenceOf(key string) bool {
	return o.Get("oneOf") != nil || strings.Contains(o.validationText, "has(self."+key+")")
}
