package kustomize

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file keeps Secrets out of the user's cache folder.
//
// Before an output is stored, each word of a Secret's values is cut out of it, which leaves a gap.
// The gap notes where the word stands in the build's own files. A later command can only find the
// output if it has read the same files, so it can fill the gaps again:
//
//	password: hunter2    becomes    password: <the 7 bytes at offset 80 of the 3rd file>
//
// In two cases gaps are not enough, and the run is not stored at all:
//
//   - The build has replacements, which may copy a value, or a part of it, to another resource.
//   - The Secret's file is not committed. An output is found by a digest of all files, so someone
//     who has the repository could test guesses at a weak password against the cache.
//
// Neither case applies to values that sops has encrypted.

const (
	secretKind = "Secret"
	// sopsPrefix starts each value that sops has encrypted.
	sopsPrefix = "ENC[AES256_GCM,"
	// gapMark stands before and after the number of a gap. Printed YAML never has this character.
	gapMark = "\x00"
)

// storedOutput is an output without the values of its Secrets. Its fields are exported for encoding/gob.
type storedOutput struct {
	Output output
	// Gaps says where to find the text for each numbered gap.
	Gaps []span
}

// span is a part of one of the files that a run has read.
type span struct{ File, Start, End int }

// withoutSecrets returns what to store of a run's output, or nil if nothing may be stored.
func (c *Cache) withoutSecrets(run *recorder, out *output) *storedOutput {
	sources, ok := c.filesWithSecrets(run)
	if !ok {
		return nil
	}
	stored := &storedOutput{Output: out.clone()}
	for _, r := range stored.Output.resources() {
		found := c.secretsIn(r.Text)
		if found.isUnparsed() {
			return nil
		}
		if found.words == nil {
			continue
		}
		var replacements []string
		for _, word := range found.words {
			source, ok := findWord(word, run.served, sources)
			if !ok {
				return nil // An inline patch has set the value, or its file writes it with escapes.
			}
			if !isPrintedVerbatim(word, r.Text) {
				return nil
			}
			replacements = append(replacements, word, gapMark+strconv.Itoa(len(stored.Gaps))+gapMark)
			stored.Gaps = append(stored.Gaps, source)
		}
		r.Text = strings.NewReplacer(replacements...).Replace(r.Text)
	}
	return stored
}

// isPrintedVerbatim reports whether a resource's text has a word as it is, and nowhere with the
// escapes of a quoted string. Cutting out the word would leave an escaped copy behind.
func isPrintedVerbatim(word, text string) bool {
	inSingleQuotes := strings.ReplaceAll(word, "'", "''")
	inDoubleQuotes := doubleQuoteEscaper.Replace(word)
	for _, escaped := range []string{inSingleQuotes, inDoubleQuotes} {
		if escaped != word && strings.Contains(text, escaped) {
			return false
		}
	}
	return strings.Contains(text, word)
}

var doubleQuoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// fillGaps puts the words back into s.Output, and returns that. served are the files of the replayed
// run. The indexes in s.Gaps are valid for them, because the output was found by their digest.
func (s *storedOutput) fillGaps(served []servedFile) *output {
	for _, r := range s.Output.resources() {
		// The parts with an odd index are the numbers of gaps.
		parts := strings.Split(r.Text, gapMark)
		for i := 1; i < len(parts); i += 2 {
			number, _ := strconv.Atoi(parts[i]) // The store returns only what was saved.
			gap := s.Gaps[number]
			parts[i] = string(served[gap.File].data[gap.Start:gap.End])
		}
		r.Text = strings.Join(parts, "")
	}
	return &s.Output
}

// filesWithSecrets returns the index of each file of a run that has the values of a Secret. It
// returns false if one of those files rules out storing the run.
func (c *Cache) filesWithSecrets(run *recorder) (sources []int, ok bool) {
	for i, file := range run.served {
		if !bytes.Contains(file.data, []byte(secretKind)) {
			continue
		}
		found := c.secretsIn(string(file.data))
		if found.mayBeCleartext && !c.mayStoreCleartext(run, file) {
			return nil, false
		}
		if found.words != nil {
			sources = append(sources, i)
		}
	}
	return sources, true
}

// mayStoreCleartext reports whether gaps are enough to protect the unencrypted values in a file.
func (c *Cache) mayStoreCleartext(run *recorder, file servedFile) bool {
	return !mayCopyValues(run) && c.commits.has(run.top, file.data)
}

// mayCopyValues reports whether a run may have any replacements, apart from those that berth adds in
// keepState. It need not look for "replacements" in another case, since the rewriter has corrected that.
func mayCopyValues(run *recorder) bool {
	return slices.ContainsFunc(run.served, func(file servedFile) bool {
		hasReplacements := files.IsKustomizationFile(file.path) && bytes.Contains(file.data, []byte("replacements"))
		hasPlugin := bytes.Contains(file.data, []byte("ReplacementTransformer")) && !bytes.Equal(file.data, keepState)
		return hasReplacements || hasPlugin
	})
}

// findWord looks for a word in those of some files that have the given indexes.
func findWord(word string, served []servedFile, indexes []int) (span, bool) {
	for _, i := range indexes {
		start := bytes.Index(served[i].data, []byte(word))
		if start >= 0 {
			return span{File: i, Start: start, End: start + len(word)}, true
		}
	}
	return span{}, false
}

// secrets describes the Secrets in a text.
type secrets struct {
	// words are the words of all values, longest first, so that a word is cut out before any word within
	// it. Values are split into words because kustomize may indent them anew, and break their lines elsewhere.
	words []string
	// mayBeCleartext says that some value may not be encrypted.
	mayBeCleartext bool
}

// isUnparsed reports whether the text may have a Secret whose values berth could not read.
func (s *secrets) isUnparsed() bool { return s.mayBeCleartext && s.words == nil }

// secretsIn finds the values of the Secrets in a YAML text. It parses each text only once.
func (c *Cache) secretsIn(text string) secrets {
	if !strings.Contains(text, secretKind) {
		return secrets{}
	}
	return c.secrets.Get(text, func() secrets {
		stream, err := yamledit.Parse(text)
		if err != nil {
			return secrets{mayBeCleartext: true} // kustomize accepts some YAML that berth does not.
		}
		var found secrets
		for _, doc := range stream.Docs() {
			found.add(resource.New(doc))
		}
		slices.SortStableFunc(found.words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		return found
	})
}

// add notes the values of a resource that is a Secret, or of the Secrets in a List.
func (s *secrets) add(r *resource.Resource) {
	if r.IsList() {
		for _, member := range r.Members() {
			s.add(member)
		}
	}
	if r.Kind != secretKind {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		values := r.Node.Get(field)
		for _, value := range values.Fields() {
			s.addValue(value)
		}
		if values.Kind() == yamledit.Scalar || values.Kind() == yamledit.Sequence {
			s.addValue(values) // The field should be a map, but may be secret all the same.
		}
	}
}

func (s *secrets) addValue(node *yamledit.Node) {
	value := fieldpath.Text(node)
	if node.Len() > 0 {
		value = node.JSON() // The value should be a string, but may be secret all the same.
	}
	s.words = append(s.words, strings.Fields(value)...)
	if value != "" && !strings.HasPrefix(value, sopsPrefix) {
		s.mayBeCleartext = true
	}
}
