package report

import (
	"testing"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// inFile returns a resource as reading a file gives it.
func inFile(t *testing.T, text string) *resource.Resource {
	t.Helper()
	r := resource.New(parse(t, text))
	r.Origin = resource.Origin{File: "a.yaml", Document: r.Node}
	return r
}

const pod = `# A comment comes first.
kind: Pod
metadata:
  annotations:
    a.b/c: |

      image: web
spec:
  containers:
    - name: web
      image: web
    - name: job
      args:
        - run
        - now
`

func TestLineInFile(t *testing.T) {
	authored := inFile(t, pod)
	built := authored.As(parse(t, "{kind: Pod, spec: {containers: [{name: job}, {name: web, image: web}], tolerations: []}}"))
	for field, want := range map[string]int{
		"":                                  2,
		"status.phase":                      2,
		"spec.containers[name=web].image":   11,
		"spec.containers[name=job].args[1]": 15,
		"spec.containers[name=job].imagePullPolicy":  12,
		"spec.tolerations":                           9,
		"spec.*":                                     9,
		"spec.nodeSelector.kubernetes.io/os":         9,
		`metadata.annotations["a.b/c"][doc=0].image`: 5,
	} {
		for _, r := range []*resource.Resource{authored, built} {
			if got := (Place{Resource: r, Field: field}).LineInFile(); got != want {
				t.Errorf("%q is on line %d, want %d", field, got, want)
			}
		}
	}
}

func TestLineInFileIsNeverOfAnotherText(t *testing.T) {
	release := inFile(t, "\n\nkind: HelmRelease\nspec: {}")
	rendered := resource.New(parse(t, pod))
	rendered.Origin, rendered.Release = release.Origin, release
	fromKpt := resource.New(parse(t, "metadata: {annotations: {config.kubernetes.io/path: a.yaml}}\nspec: {}"))
	member := inFile(t, "kind: List\nspec: {}\nitems:\n- kind: Pod\n  spec: {}").Members()[0]

	for name, test := range map[string]struct {
		resource *resource.Resource
		want     int
	}{
		"a chart's resource":       {resource: rendered, want: 3},
		"an item of a function":    {resource: fromKpt, want: 0},
		"a member of a List":       {resource: member, want: 5},
		"a file that is not YAML":  {resource: InFile("a.yaml").Resource, want: 70},
		"a string that is damaged": {resource: release, want: 4},
	} {
		var results Results
		result := results.Errorf(InvalidResource, Place{Resource: test.resource, Field: "spec"}, "%v", problem.Errorf("wrong").OnLine(70))
		if got := result.LineInFile(); got != test.want {
			t.Errorf("%s: got line %d, want %d", name, got, test.want)
		}
	}
}
