package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/fieldpath"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// maxTextDepth bounds resources in text in resources in text.
const maxTextDepth = 3

// value is a string, or its end, that is known by a name: that of its
// variable, flag or key.
type value struct {
	name   string
	at     *fieldpath.Path
	offset int
	// mayBeScript says that the value could be a program, and no list of images.
	mayBeScript bool
}

func (v value) text() string { return v.at.Node.Text()[v.offset:] }

// images returns the references in a value of several words. A script or a
// manifest is full of words like api:v1, so those count only where nothing in
// it is surer.
func (v value) images() []imageref.Word {
	if v.mayBeScript && strings.ContainsAny(strings.ReplaceAll(v.text(), ", ", ","), " {") {
		if sure := imagesInText(v.text(), v.name, imageref.Certain); sure != nil || mayHoldResources(v.at) {
			return sure
		}
	}
	return imagesInText(v.text(), v.name, imageref.Likely)
}

// embedded finds the images in the strings that the embedded entries name.
func (s *search) embedded() {
	var entries []*config.Embedded
	for i := range s.finder.embedded {
		if e := &s.finder.embedded[i]; e.Select.Selects(s.Resource) {
			entries = append(entries, e)
		}
	}
	for _, c := range s.Containers {
		for _, e := range entries {
			if !e.Select.SelectsPiece(c.Pod.Part, c.Name) {
				continue
			}
			for _, v := range c.variables {
				if e.Env != "" && imageref.Glob(e.Env, v.name) {
					s.references(v, e.Env, c)
				}
			}
			for _, v := range c.flags {
				if e.Arg != "" && sameFlag(e.Arg, v.name) {
					s.references(v, e.Arg, c)
				}
			}
		}
	}
	for _, e := range entries {
		if e.ConfigMapKey != "" {
			s.configMap(e.ConfigMapKey)
		}
		if e.Path.IsZero() {
			continue
		}
		for _, at := range e.Path.Find(s.At, nil) {
			if at.Node.IsString() && !s.enter(at) {
				s.references(value{name: at.Field(), at: at, mayBeScript: true}, "", s.containerOf(at))
			}
		}
	}
}

func (s *search) configMap(pattern string) {
	if !s.isConfigMap() {
		return
	}
	data := s.At.Key("data")
	for key, text := range data.Node.Fields() {
		at := data.Child(key, text)
		if imageref.Glob(pattern, key) && text.IsString() && !s.enter(at) && isOneWord(text.Text()) {
			s.references(value{name: key, at: at}, pattern, nil)
		}
	}
}

func (s *search) isConfigMap() bool { return s.Resource.Kind == "ConfigMap" && s.Resource.Group == "" }

// enter adds the resources in a string, and reports whether it has any.
func (s *search) enter(at *fieldpath.Path) bool {
	if s.claimed(at) {
		return true
	}
	workloads := s.resourcesIn(at, s.needs)
	if isPatch(at) {
		// A default here would replace what the patched resource has.
		for _, w := range workloads {
			if !w.overflows() {
				w.Pods, w.Containers = nil, nil
			}
		}
	}
	s.inner = append(s.inner, workloads...)
	return workloads != nil && s.claim(at)
}

// isPatch reports whether a string is called a patch, by its key or by an
// action beside it.
func isPatch(at *fieldpath.Path) bool {
	return at.Field() == "patch" || fieldpath.Text(at.Parent().Node.Get("action")) == "patch"
}

func mayHoldResources(at *fieldpath.Path) bool { return strings.Contains(at.Node.Text(), "apiVersion") }

// resourcesIn returns the workloads in a string. For needs, see nesting.
func (s *search) resourcesIn(at *fieldpath.Path, needs []string) []*Workload {
	if s.depth == maxTextDepth || !mayHoldResources(at) {
		return nil
	}
	var workloads []*Workload
	var visit func(docs []*fieldpath.Path)
	visit = func(docs []*fieldpath.Path) {
		for _, doc := range docs {
			if r := resource.New(doc.Node); r.IsList() {
				visit(doc.Key("items").Items())
			} else if r.IsKRM() {
				workloads = append(workloads, s.finder.find(r, doc, nesting{depth: s.depth + 1, needs: needs})...)
			}
		}
	}
	docs, err := at.Documents()
	if err != nil {
		s.addFlaw(Flaw{At: at, Limit: err})
	}
	visit(docs)
	return workloads
}

// references adds the images in a value, which the given name pattern chose.
func (s *search) references(v value, pattern string, c *Container) {
	if s.overflows() || s.claimed(v.at) {
		return
	}
	text := v.text()
	var words []imageref.Word
	if !isOneWord(text) {
		words = v.images()
	}
	// A wildcard catches values that are no images, and nearly any word is a
	// valid reference. So a plain word counts only if its name speaks for it.
	named := !strings.Contains(pattern, "*") || hintOf(v.name) > noHint
	if whole := strings.TrimSpace(text); words == nil && standsForImage(whole, named) {
		words = []imageref.Word{{Text: whole, Offset: strings.Index(text, whole)}}
	}
	for _, word := range words {
		word.Offset += v.offset
		s.Images = append(s.Images, &Image{At: v.at, Word: word, Container: c})
		s.claim(v.at)
	}
}

// standsForImage reports whether a whole value is an image, a placeholder for
// one, or a misspelt one.
func standsForImage(s string, named bool) bool {
	if !named {
		return isTagged(s) && imageref.Rate(s) >= imageref.Likely
	}
	if imageref.IsPlaceholder(s) {
		return !strings.Contains(s, "\n")
	}
	if _, err := imageref.Parse(s); err != nil {
		return isOneWord(s) && strings.ContainsAny(s, ":@") && !strings.Contains(s, "://")
	}
	return imageref.Rate(s) != imageref.Unlike
}

func isOneWord(s string) bool { return !strings.ContainsAny(strings.TrimSpace(s), " \t\r\n,;=\"'") }

// containerOf returns the container that a place lies in, or nil.
func (s *search) containerOf(at *fieldpath.Path) *Container {
	for _, c := range s.Containers {
		if c.At != s.At && encloses(c.At, at) {
			return c
		}
	}
	return nil
}

// variablesAt returns the variables of a container that have a literal value.
func variablesAt(container *fieldpath.Path) []value {
	var values []value
	for _, v := range container.Key("env").Items() {
		if text := v.Node.Get("value"); text.IsString() {
			values = append(values, value{name: fieldpath.NameOf(v.Node), at: v.Child("value", text)})
		}
	}
	return values
}

// flagsAt returns the values of a container's flags.
func flagsAt(container *fieldpath.Path) []value {
	var values []value
	words := slices.Concat(container.Key("command").Items(), container.Key("args").Items())
	for i, at := range words {
		word := fieldpath.Text(at.Node)
		if !strings.HasPrefix(word, "-") {
			continue
		}
		if name, _, ok := strings.Cut(word, "="); ok {
			values = append(values, value{name: name, at: at, offset: len(name) + 1})
		} else if i+1 < len(words) && isOperand(words[i+1].Node) {
			values = append(values, value{name: word, at: words[i+1], mayBeScript: true})
		}
	}
	return values
}

func isOperand(n *yamledit.Node) bool { return n.IsString() && !strings.HasPrefix(n.Text(), "-") }

// sameFlag disregards the number of dashes, as Go programs do.
func sameFlag(pattern, name string) bool {
	return imageref.Glob(strings.TrimLeft(pattern, "-"), strings.TrimLeft(name, "-"))
}
