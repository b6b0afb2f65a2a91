// Package child keeps helm within bounds. A chart is a program, and helm holds all that
// it renders in memory, several times over, before it prints a byte.
package child

import (
	"regexp"
	"slices"
	"strconv"
)

// MaxMemory is what one run of helm may allocate, in bytes. Only Linux enforces it. Large charts
// need half of it. With twice as much, helm would get through rendering 280 MB, which takes a
// second, and then spend a minute on cutting that into documents.
const MaxMemory = 512 << 20

// Environ returns an environment in which helm stays well within MaxMemory unless its chart
// needs more. The given variables come later in the list, and so win.
func Environ(variables []string) []string {
	return slices.Concat([]string{
		"GOGC=400", // By default helm spends a quarter of its short run collecting garbage.
		"GOMEMLIMIT=" + strconv.Itoa(MaxMemory/2),
		"GOMAXPROCS=4", // The stack of each thread counts against the limit, and helm renders on one.
	}, variables)
}

var outOfMemory = regexp.MustCompile(`fatal error: (runtime: )?(out of memory|cannot allocate memory)`)

// RanOutOfMemory reports whether helm's standard error says that it reached MaxMemory.
func RanOutOfMemory(stderr string) bool { return outOfMemory.MatchString(stderr) }
