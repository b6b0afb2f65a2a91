package memo

import (
	"regexp"
	"sync"
)

// Regexp compiles an expression when it is first used. It is for those that most runs do not need,
// and that would otherwise slow down every start of berth.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
