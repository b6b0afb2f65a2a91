package generated

import (
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const (
	signature = "# Written by `berth compile`."
	header    = signature + " Do not edit it: change the policy, and compile again.\n" +
		"# Each edit is made only where the manifests still fit it, so a new tag cannot fail the build.\n" +
		"# " + files.SkipRendering + "\n"
)

// content returns the generated file for the text of some transformers, or nil if there are none.
func (s *stored) content(transformers []byte) []byte {
	if len(transformers) == 0 {
		return nil
	}
	text := header
	list := s.withoutEntry.Get(transformersField(s.withoutEntry))
	switch {
	case list.Kind() == yamledit.Sequence && list.Len() == 0:
		text += emptyListNote + " []\n"
	case list.Kind() == yamledit.Null && list.Text() == "":
		text += emptyListNote + "\n"
	case list.Kind() == yamledit.Null:
		text += emptyListNote + " " + list.Text() + "\n"
	}
	return append([]byte(text), transformers...)
}
