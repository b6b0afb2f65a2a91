package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file extends discover's search by name, which name.go explains, to the files in a ConfigMap:
//
//	data:
//	  config.yaml: |
//	    proxy:
//	      image: team/proxy:v1
//
// Such a file is read in the first of three ways that works: as Kubernetes resources, as other
// YAML or JSON, or line by line.
//
// If a way finds images to pin, it claims the file's string, which makes the later steps skip it.
// The step that warns of uncovered images, those that berth does not pin, is among them. So each
// way reports the rest of the file's images itself.

// findInFile finds the images in the string at a place, if that is the text of a file.
func (n nameSearch) findInFile(file *fieldpath.Path) {
	text := file.Node.Text()
	if n.claims.has(file) || !strings.Contains(strings.ToLower(text), "image") {
		return
	}
	// An edit would have no effect below a repeated key, and would break encrypted text.
	if file.IsShadowed() || isEncryptedText(text) {
		return
	}
	workloads, advice := n.searchUnnamedText(file)
	if len(workloads) > 0 {
		n.addResources(file, workloads, advice)
		return
	}
	docs, _ := file.Documents() // Text that is too large to parse is read line by line.
	if len(docs) > 0 {
		n.findInDocuments(file, docs)
		return
	}
	n.findInLines(file)
}

// addResources adds the workloads of the resources in a file, so that their tagged images are
// pinned. It reports their untagged images with the advice, which is the config that would pin them.
func (n nameSearch) addResources(file *fieldpath.Path, workloads []*Workload, advice *yamledit.Node) {
	n.claims.add(file)
	for _, w := range workloads {
		var tagged []*Image
		for _, image := range w.Images {
			image.FoundBy = byName
			if hasExplicitTag(image.Text) {
				tagged = append(tagged, image)
			} else {
				n.addUncovered(image.At, image.Text, advice)
			}
		}
		w.Images = tagged
		treatAsUndeployed(w)
	}
	n.textWorkloads = append(n.textWorkloads, workloads...)
}

// treatAsUndeployed is for a resource that was found in a file. Nothing says that such a resource
// is ever deployed, so berth pins its images and does no more.
func treatAsUndeployed(w *Workload) {
	w.dropPods()          // It gets no pull policy and no pod setting.
	w.Invalid = nil       // Its malformed values are not reported.
	w.Undescribed = false // Nor is it reported that its kind has no description.
}

// findInDocuments searches the YAML or JSON documents that were parsed from a file.
func (n nameSearch) findInDocuments(file *fieldpath.Path, docs []*fieldpath.Path) {
	for _, doc := range docs {
		n.claimKnownImages(doc)
		n.findInTree(doc)
	}
	if !n.hasImagesInside(file) {
		return
	}
	// Left unclaimed, the file would be scanned as one long string, and the images to pin would
	// be reported with the rest. Scanning the documents instead skips just those images.
	n.claims.add(file)
	for _, doc := range docs {
		n.findUncoveredInDocument(doc)
	}
}

// claimKnownImages claims the images in a document that an earlier step has found, so that they
// are not found twice. For example, the policy may name one:
//
//	embedded: [{path: "data.config[doc=0].image"}]
//
// That step has claimed the image in its own parse of the file. A claim is tied to a node, and each
// parse gives new nodes, so the claim has to be repeated in this parse.
func (n nameSearch) claimKnownImages(doc *fieldpath.Path) {
	for _, image := range n.Images {
		if image.FoundBy == byName {
			continue // This step has found it, in another document.
		}
		if at, ok := samePlaceIn(doc, image.At); ok {
			n.claims.add(at)
		}
	}
}

// hasImagesInside reports whether any step has found an image in the documents of a file.
func (n nameSearch) hasImagesInside(file *fieldpath.Path) bool {
	return slices.ContainsFunc(n.Images, func(image *Image) bool { return encloses(file, image.At.Parent()) })
}

// findInLines searches a file that would be YAML or JSON if it had no template actions, such as
// {{ if .Values.proxy }}, or no comments.
func (n nameSearch) findInLines(file *fieldpath.Path) {
	text := file.Node.Text()
	words := imagesInKeyLines(text)
	if len(words) == 0 {
		return
	}
	n.claims.add(file)
	isAdded := map[imageref.Word]bool{}
	for _, word := range words {
		isAdded[word] = true
		collect(n.search, &n.Images, &Image{At: file, Word: word, FoundBy: byName})
	}
	for _, word := range imagesInText(text, file.Field(), imageref.Certain) {
		if !isAdded[word] {
			n.addUncovered(file, word.Text, n.adviceFor(file))
		}
	}
}

// imagesInKeyLines returns the tagged images on lines such as "image: team/proxy:v1". It tells
// by their indentation which lines lie below a key such as "output", and skips those.
func imagesInKeyLines(text string) []imageref.Word {
	var images []imageref.Word
	isSkipping := false
	skippedIndent := 0 // that of the key whose lines are being skipped
	nextLineStart := 0
	for line := range strings.Lines(text) {
		lineStart := nextLineStart
		nextLineStart += len(line)

		parsed, ok := parseKeyLine(line)
		if !ok || (isSkipping && parsed.indent > skippedIndent) {
			continue
		}
		isSkipping = runsNoImagesBelow(parsed.key)
		if isSkipping {
			skippedIndent = parsed.indent
		} else if keyNamesImage(parsed.key) && hasExplicitTag(parsed.value.Text) {
			images = append(images, imageref.Word{Text: parsed.value.Text, Offset: lineStart + parsed.value.Offset})
		}
	}
	return images
}

// keyLine is a line of YAML or JSON with one key, and at most one word as its value.
type keyLine struct {
	// indent is the width of what precedes the key, with the dash of a list item.
	indent int
	key    string
	// value has its offset in the line. Its text is empty if the key starts a map or a list.
	value imageref.Word
}

// keyLineSyntax matches lines such as these:
//
//	output:
//	- image: team/proxy:v1 # a comment
//	"image": "team/proxy:v1",
var keyLineSyntax = memo.Regexp(`^([ \t-]*)` + // the indentation
	`["']?([\w.-]+)["']?` + // the key
	`[ \t]*:[ \t]*` +
	`["']?([^\s"',]*)["']?` + // the value
	`,?[ \t]*(?:#.*)?\s*$`)

func parseKeyLine(line string) (keyLine, bool) {
	// The match holds a start and an end for the whole line, and then for each group.
	match := keyLineSyntax().FindStringSubmatchIndex(line)
	if match == nil {
		return keyLine{}, false
	}
	indentEnd := match[3]
	keyStart, keyEnd := match[4], match[5]
	valueStart, valueEnd := match[6], match[7]
	return keyLine{
		indent: indentEnd,
		key:    line[keyStart:keyEnd],
		value:  imageref.Word{Text: line[valueStart:valueEnd], Offset: valueStart},
	}, true
}
