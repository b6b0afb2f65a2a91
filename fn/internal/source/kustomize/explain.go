package kustomize

import (
	"fmt"
	"strings"

	"berth.fn/berth/fn/internal/yaml/resource"
)

// cannotBuild puts one of kustomize's errors on one line, with a remedy if one is known.
func cannotBuild(err error) error {
	text, advice := strings.Join(strings.Fields(err.Error()), " "), ""
	switch {
	case strings.Contains(text, "external plugins disabled"):
		advice = ": pass --enable-alpha-plugins, and --enable-exec for programs, to run plugins other than berth"
	case strings.Contains(text, ".lock.yaml: no such file"):
		advice = ": run `berth lock` on the folder that lists this lock"
	case strings.Contains(text, "already registered id") && strings.Contains(text, resource.Group):
		advice = ": give each policy in a build its own name, and each lock the name of its policy"
	case strings.Contains(text, "testing value"), strings.Contains(text, "test operation does not apply"):
		advice = ": if the patch is in a " + GeneratedFile + ", run `berth compile`"
	case strings.Contains(text, "is not in or below"):
		advice = ": move the file, or pass --load-restrictor LoadRestrictionsNone to both berth and kustomize"
	}
	return fmt.Errorf("kustomize cannot build it: %s%s", credentials.ReplaceAllString(text, "$1"), advice)
}
