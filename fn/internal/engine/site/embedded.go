package site

import (
	"cmp"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// This file finds the images in the strings that the embedded entries of the policy and the
// catalog name. An entry has one of four forms:
//
//	embedded:
//	- env: RELATED_IMAGE_*
//	- arg: --executor-image
//	- configMapKey: sidecar-image
//	- path: spec.resource.manifest

// embeddedEntry is an entry of the list "embedded", with its source: the policy or the catalog.
type embeddedEntry struct {
	*config.Embedded
	source FoundBy
}

var catalogEntries = sync.OnceValue(func() []embeddedEntry { return entriesOf(builtinCatalog().Embedded, byCatalog) })

func entriesOf(embedded []config.Embedded, source FoundBy) []embeddedEntry {
	entries := make([]embeddedEntry, len(embedded))
	for i := range embedded {
		entries[i] = embeddedEntry{Embedded: &embedded[i], source: source}
	}
	return entries
}

// pattern returns the name that the entry looks for, such as RELATED_IMAGE_*. An entry has only
// one of these fields. It returns "" for an entry with a path.
func (e *embeddedEntry) pattern() string { return cmp.Or(e.Env, e.Arg, e.ConfigMapKey) }

// embeddedSearch applies one embedded entry to the resource.
type embeddedSearch struct {
	*search
	entry *embeddedEntry
}

// findEmbedded finds the images in the strings that some entries name.
func (s *search) findEmbedded(entries []embeddedEntry) {
	var selected []*embeddedEntry
	for i := range entries {
		if entries[i].Select.Selects(s.Resource) {
			selected = append(selected, &entries[i])
		}
	}
	for _, c := range s.Containers {
		for _, entry := range selected {
			if entry.Select.SelectsNames(c.Pod.Part, c.Name) {
				embeddedSearch{search: s, entry: entry}.findInContainer(c)
			}
		}
	}
	for _, entry := range selected {
		step := embeddedSearch{search: s, entry: entry}
		if entry.ConfigMapKey != "" && s.isConfigMap() {
			step.findInConfigMap()
		}
		if !entry.Path.IsZero() {
			step.findAtPath()
		}
	}
}

func (e embeddedSearch) findInContainer(c *Container) {
	for _, variable := range c.variables {
		if e.entry.Env != "" && imageref.Glob(e.entry.Env, variable.name) {
			e.addImages(variable, c)
		}
	}
	for _, flag := range c.flags {
		if e.entry.Arg != "" && matchesFlag(e.entry.Arg, flag.name) {
			e.addImages(flag, c)
		}
	}
}

func (e embeddedSearch) findInConfigMap() {
	data := e.At.Key("data")
	for key, text := range data.Node.Fields() {
		if !imageref.Glob(e.entry.ConfigMapKey, key) || !text.IsString() {
			continue
		}
		at := data.Child(key, text)
		e.addResourcesIn(at)
		if isOneWord(text.Text()) {
			e.addImages(namedValue{name: key, at: at}, nil) // A ConfigMap has no container.
		}
	}
}

func (e embeddedSearch) findAtPath() {
	for _, at := range placesOf(e.entry.Path, e.At) {
		if !at.Node.IsString() {
			continue
		}
		// If the string holds resources, addResourcesIn claims it, and addImages then skips it.
		e.addResourcesIn(at)
		e.addImages(valueAtPath(at), e.containerOf(at))
	}
}

// valueAtPath returns the value of a string that an entry with a path leads to.
func valueAtPath(at *fieldpath.Path) namedValue {
	return namedValue{name: at.Field(), at: at, mayBeScript: true}
}

// addImages adds the images in a value, and claims it so that no other entry or step adds them
// again. c is the container that the value belongs to, or nil.
func (e embeddedSearch) addImages(v namedValue, c *Container) {
	if e.claims.has(v.at) {
		return
	}
	var words []imageref.Word
	if strings.Contains(e.entry.pattern(), "*") {
		words = imagesByWildcard(v)
	} else {
		words = imagesByExactEntry(v)
	}
	if words == nil {
		return
	}
	e.claims.add(v.at)
	var withheld *problem.Error
	if isEncryptedText(v.text()) {
		withheld = Encrypted
	}
	for _, word := range words {
		word.Offset += v.offset
		image := &Image{At: v.at, Word: word, Container: c, Withheld: withheld, FoundBy: e.entry.source}
		collect(e.search, &e.Images, image)
	}
}

// imagesByExactEntry returns the images in a value that an entry names in full, or by its path.
func imagesByExactEntry(v namedValue) []imageref.Word {
	return imagesInValue(v, mayStandForImage)
}

// imagesByWildcard returns the images in a value whose name matches a pattern with *.
//
// Such a pattern also matches values that are not images, and nearly any word is a valid reference.
// So with env: "AGENT_*", the untagged "busybox" counts in AGENT_IMAGE, whose name has "image" in
// it, but "debug" does not count in AGENT_MODE.
func imagesByWildcard(v namedValue) []imageref.Word {
	if hintOf(v.name) != noHint {
		return imagesByExactEntry(v)
	}
	return imagesInValue(v, func(text string) bool {
		return isTagged(text) && imageref.Rate(text) >= imageref.Likely
	})
}

// imagesInValue returns the images among the words of a value. Failing that, it returns the value
// as a whole, if isImage accepts it.
func imagesInValue(v namedValue, isImage func(text string) bool) []imageref.Word {
	if !isOneWord(v.text()) {
		words := v.imagesAmongWords()
		if words != nil {
			return words
		}
	}
	word := v.asOneWord()
	if !isImage(word.Text) {
		return nil
	}
	return []imageref.Word{word}
}

// mayStandForImage reports whether all of a text is an image, a placeholder for one such as
// $(IMAGE), or a misspelt one such as Team/App:v1. The user should hear of the last two.
func mayStandForImage(text string) bool {
	if imageref.IsPlaceholder(text) {
		return !strings.Contains(text, "\n")
	}
	if _, err := imageref.Parse(text); err != nil {
		isURL := strings.Contains(text, "://")
		return isOneWord(text) && strings.ContainsAny(text, ":@") && !isURL
	}
	return imageref.Rate(text) != imageref.Unlike
}
