package config

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Setting names one of the Settings, as it is spelled in the policy.
type Setting string

// The names of the settings.
const (
	Images           Setting = "images"
	PullPolicy       Setting = "pullPolicy"
	Tolerations      Setting = "tolerations"
	NodeSelector     Setting = "nodeSelector"
	ImagePullSecrets Setting = "imagePullSecrets"
	PostRenderers    Setting = "postRenderers"
)

// Shape is what one edit of a setting writes. It is zero for an unknown setting.
type Shape int

// The shapes.
const (
	Reference Shape = iota + 1 // an image reference, which may be part of a longer string
	Scalar                     // the value of a field
	ListEntry                  // a map or a name, appended to a list
	MapEntry                   // a key and a string, added to a map
)

// Description is all that the record needs to know about a setting. The record is the annotation
// berth.fn/applied, in which berth lists its edits.
type Description struct {
	Name  Setting
	Shape Shape
	// Noun is what messages and the record call one value, such as "pull secret". It never changes.
	Noun string
	// ID tells the entries of a list apart. Only the shape ListEntry has one.
	ID func(entry *yamledit.Node) string
}

// PodSetting describes a setting that is a field of the same name in a pod spec.
type PodSetting struct {
	Description
	// Wanted returns the value that a component or the spec asks for, as a pod
	// spec would hold it.
	Wanted func(*Settings) *yamledit.Node
	// Path returns the field in which a kind or part says where the setting goes.
	Path func(*Fields) *fieldpath.Pattern
}

// PodSettings is the table of pod settings. To add one, add a row here, a field
// each to Settings and Fields, and its name to the enum of Withhold.Setting.
var PodSettings = [...]PodSetting{{
	Description: Description{Name: Tolerations, Shape: ListEntry, Noun: "toleration", ID: tolerationID},
	Wanted:      func(s *Settings) *yamledit.Node { return listOf(s.Tolerations, Toleration.Node) },
	Path:        func(f *Fields) *fieldpath.Pattern { return &f.Tolerations },
}, {
	Description: Description{Name: NodeSelector, Shape: MapEntry, Noun: "node label"},
	Wanted:      func(s *Settings) *yamledit.Node { return mapOf(s.NodeSelector) },
	Path:        func(f *Fields) *fieldpath.Pattern { return &f.NodeSelector },
}, {
	Description: Description{Name: ImagePullSecrets, Shape: ListEntry, Noun: "pull secret", ID: secretNameOf},
	Wanted:      func(s *Settings) *yamledit.Node { return listOf(s.ImagePullSecrets, SecretName.node) },
	Path:        func(f *Fields) *fieldpath.Pattern { return &f.ImagePullSecrets },
}}

// otherSettings can be recorded too, but each has its own code in package plan.
var otherSettings = [...]Description{
	{Name: Images, Shape: Reference, Noun: "image"},
	{Name: PullPolicy, Shape: Scalar, Noun: "pull policy"},
	{Name: PostRenderers, Shape: ListEntry, Noun: "post-renderer", ID: func(*yamledit.Node) string { return "for the chart" }},
}

// AllSettings returns the description of every setting.
var AllSettings = sync.OnceValue(func() []Description {
	all := slices.Clone(otherSettings[:])
	for _, s := range PodSettings {
		all = append(all, s.Description)
	}
	return all
})

// Describe returns the setting's description, which is zero if there is no such setting.
func (s Setting) Describe() Description {
	for i := range otherSettings {
		if otherSettings[i].Name == s {
			return otherSettings[i]
		}
	}
	row := s.row()
	if row >= 0 {
		return PodSettings[row].Description
	}
	return Description{}
}

// Shape returns the shape in the setting's description.
func (s Setting) Shape() Shape { return s.Describe().Shape }

// row returns the position of the setting in PodSettings, or -1 if it is not a pod setting.
func (s Setting) row() int {
	for i := range PodSettings {
		if PodSettings[i].Name == s {
			return i
		}
	}
	return -1
}

// PerPodSetting holds a T for each pod setting. Every pod has one, so it is an
// array, which unlike a map needs no allocation.
type PerPodSetting[T any] struct{ values [len(PodSettings)]T }

// Of returns the value for s, which must be one of PodSettings.
func (p *PerPodSetting[T]) Of(s Setting) *T { return &p.values[s.row()] }

func tolerationID(entry *yamledit.Node) string { return ReadToleration(entry).String() }

// secretNameOf reads {name: a}, or the plain name that some custom resources take instead.
func secretNameOf(entry *yamledit.Node) string {
	return cmp.Or(fieldpath.NameOf(entry), fieldpath.Text(entry))
}

func (s SecretName) node() *yamledit.Node {
	return yamledit.Map(yamledit.Field{Key: "name", Value: yamledit.String(s.Name)})
}

func listOf[T any](entries []T, node func(T) *yamledit.Node) *yamledit.Node {
	items := make([]*yamledit.Node, len(entries))
	for i, entry := range entries {
		items[i] = node(entry)
	}
	return yamledit.List(items...)
}

func mapOf[T ~string](entries map[string]T) *yamledit.Node {
	var fields []yamledit.Field
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		fields = append(fields, yamledit.Field{Key: key, Value: yamledit.String(string(entries[key]))})
	}
	return yamledit.Map(fields...)
}
