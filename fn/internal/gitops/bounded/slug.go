package bounded

import (
	"sync"

	"github.com/gosimple/slug"
)

// slugSettings guards the global variables in which package slug takes its settings.
var slugSettings sync.Mutex

// Slug is the function slugify of a template. If keepsWords is set, it cuts a long text between two words.
func Slug(text string, maxLength int, keepsWords bool) string {
	slugSettings.Lock()
	defer slugSettings.Unlock()
	slug.MaxLength = maxLength
	slug.EnableSmartTruncate = keepsWords
	return slug.Make(text)
}
