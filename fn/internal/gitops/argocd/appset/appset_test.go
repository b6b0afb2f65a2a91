package appset

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

const fleet = "https://example.test/fleet"

// cluster is a repository whose objects are all deployed.
type cluster struct {
	gitops.Cluster
	files   fstest.MapFS
	objects []*resource.Resource
}

func (cluster) Checkout() gitops.Checkout                 { return gitops.Checkout{URLs: []string{fleet}} }
func (c cluster) FS() fs.FS                               { return c.files }
func (c cluster) Paths() []string                         { return slices.Sorted(maps.Keys(c.files)) }
func (cluster) Unlisted(gitops.Kind) []*resource.Resource { return nil }

func (c cluster) Objects(kind gitops.Kind) []*resource.Resource {
	return slices.DeleteFunc(slices.Clone(c.objects), func(r *resource.Resource) bool { return gitops.KindOf(r) != kind })
}

func (c cluster) Find(ref gitops.Reference) []*resource.Resource {
	return slices.DeleteFunc(c.Objects(gitops.Kind{Name: ref.Kind}), func(r *resource.Resource) bool { return r.Name != ref.Name })
}

var repository = fstest.MapFS{
	"apps/web/all.yaml":         {},
	"apps/My_API/all.yaml":      {},
	"apps/old/all.yaml":         {},
	"apps/.hidden/all.yaml":     {},
	"apps/web/deeper/all.yaml":  {},
	"envs/dev/config.yaml":      {Data: []byte("env: {name: dev, size: 1}")},
	"envs/prod/config.yaml":     {Data: []byte("env: {name: prod, size: 3}")},
	"envs/prod/eu/config.yaml":  {Data: []byte("env: {name: eu, size: 2}")},
	"lists/regions.json":        {Data: []byte(`[{"region": "eu"}, {"region": "us"}]`)},
	"saved/windows/config.yaml": {Data: []byte("\uFEFFenv:\r\n  name: windows\r\n")},
	"broken/config.yaml":        {Data: []byte("hunter2")},
}

const clusters = `
{apiVersion: v1, kind: Secret, metadata: {name: b, labels: {argocd.argoproj.io/secret-type: cluster, tier: prod}},
 stringData: {name: Prod_1, server: "https://prod", config: hunter2}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a, labels: {argocd.argoproj.io/secret-type: cluster, tier: dev}, annotations: {zone: eu}},
 data: {name: ZGV2, server: aHR0cHM6Ly9kZXY=}}
---
{apiVersion: v1, kind: Secret, metadata: {name: other}, stringData: {name: other}}
`

const newGlobbing = `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {applicationsetcontroller.enable.new.git.file.globbing: "true"}}`

// expand takes the fields of a set's spec, in which GIT stands for the start of a git generator's settings.
func expand(t *testing.T, spec, objects string) ([]*resource.Resource, report.Results) {
	t.Helper()
	spec = strings.ReplaceAll(spec, "GIT", "repoURL: '"+fleet+"', revision: HEAD")
	file, err := files.Parse("", []byte("{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: set, namespace: argocd}, spec: {"+spec+"}}\n---\n"+objects))
	if err != nil {
		t.Fatal(err)
	}
	return Expand(file.Resources[0], cluster{files: repository, objects: file.Resources[1:]})
}

func TestGenerators(t *testing.T) {
	const both = "{list: {elements: [{env: dev, size: '1'}, {env: prod, size: '3'}]}}"
	tests := []struct {
		name, generators, objects string
		// plain and goTemplate give the same names in the two syntaxes.
		plain, goTemplate string
		want              string
	}{
		{name: "list", generators: both, plain: "{{env}}-{{ size }}", goTemplate: "{{.env}}-{{ .size }}", want: "dev-1 prod-3"},
		{name: "values of an element", generators: "{list: {elements: [{values: {a: b}}]}}", plain: "{{values.a}}", goTemplate: "{{.values.a}}", want: "b"},
		{name: "list as text", generators: "{list: {elements: [], elementsYaml: '[{env: a}, {env: b}]'}}", plain: "{{env}}", goTemplate: "{{.env}}", want: "a b"},
		{name: "two generators", generators: both + ", {list: {elements: [{env: test}]}}", plain: "{{env}}", goTemplate: "{{.env}}", want: "dev prod test"},
		{
			name: "folders", generators: "{git: {GIT, directories: [{path: apps/old, exclude: true}, {path: 'apps/*'}]}}",
			plain:      "{{path}},{{path[0]}},{{path.basenameNormalized}}",
			goTemplate: "{{.path.path}},{{index .path.segments 0}},{{.path.basenameNormalized}}",
			want:       "apps/My_API,apps,my-api apps/web,apps,web",
		},
		{
			name: "a prefix for the path", generators: "{git: {GIT, pathParamPrefix: app, directories: [{path: apps/web}]}}",
			plain: "{{app.path.basename}}", goTemplate: "{{.app.path.basename}}", want: "web",
		},
		{
			name: "files, where a star also matches a slash", generators: "{git: {GIT, files: [{path: 'envs/*/config.yaml'}]}}",
			plain: "{{env.name}},{{env.size}},{{path.filename}}", goTemplate: "{{.env.name}},{{.env.size}},{{.path.filename}}",
			want: "dev,1,config.yaml prod,3,config.yaml eu,2,config.yaml",
		},
		{
			name: "files under the new globbing", generators: "{git: {GIT, files: [{path: 'envs/*/config.yaml'}]}}", objects: newGlobbing,
			plain: "{{env.name}}", goTemplate: "{{.env.name}}", want: "dev prod",
		},
		{name: "a file with a list", generators: "{git: {GIT, files: [{path: lists/regions.json}]}}", plain: "{{region}}", goTemplate: "{{.region}}", want: "eu us"},
		{name: "a file from Windows", generators: "{git: {GIT, files: [{path: 'saved/**'}]}}", plain: "{{env.name}}", goTemplate: "{{.env.name}}", want: "windows"},
		{
			name: "all clusters", generators: "{clusters: {}}", objects: clusters,
			plain: "{{nameNormalized}},{{server}}", goTemplate: "{{.nameNormalized}},{{.server}}",
			want: "dev,https://dev prod-1,https://prod in-cluster,https://kubernetes.default.svc",
		},
		{
			name: "some clusters", generators: "{clusters: {selector: {matchLabels: {tier: dev}}, values: {x: z}}}", objects: clusters,
			plain:      "{{metadata.labels.tier}},{{metadata.annotations.zone}},{{values.x}}",
			goTemplate: "{{.metadata.labels.tier}},{{.metadata.annotations.zone}},{{.values.x}}",
			want:       "dev,eu,z",
		},
		{
			name: "matrix", generators: "{matrix: {generators: [" + both + ", {git: {GIT, files: [{path: lists/regions.json}]}}]}}",
			plain: "{{env}}-{{region}}", goTemplate: "{{.env}}-{{.region}}", want: "dev-eu dev-us prod-eu prod-us",
		},
		{
			name: "merge", generators: "{merge: {mergeKeys: [env], generators: [" + both + ", {list: {elements: [{env: prod, size: '9'}, {env: none, size: '0'}]}}]}}",
			plain: "{{env}}-{{size}}", goTemplate: "{{.env}}-{{.size}}", want: "dev-1 prod-9",
		},
		{
			name: "a selector", generators: "{git: {GIT, files: [{path: envs}]}, selector: {matchExpressions: [{key: env.name, operator: NotIn, values: [dev, eu]}]}}",
			plain: "{{env.name}}", goTemplate: "{{.env.name}}", want: "prod",
		},
		{
			name: "a selector in a matrix", generators: "{matrix: {generators: [{list: {elements: [{a: x}, {a: z}]}, selector: {matchLabels: {a: z}}}, " + both + "]}}",
			plain: "{{a}}{{env}}", goTemplate: "{{.a}}{{.env}}", want: "zdev zprod",
		},
	}
	for _, test := range tests {
		for syntax, template := range map[string]string{"false": test.plain, "true": test.goTemplate} {
			t.Run(test.name+"/goTemplate="+syntax, func(t *testing.T) {
				got, warnings := expand(t, "goTemplate: "+syntax+", generators: ["+test.generators+"], template: {metadata: {name: '"+template+"'}}", test.objects)
				var names []string
				for _, application := range got {
					names = append(names, application.Name)
				}
				if strings.Join(names, " ") != test.want || warnings != nil {
					t.Errorf("got %v with the warnings %v, want %s", names, warnings, test.want)
				}
			})
		}
	}
}

func TestTemplates(t *testing.T) {
	const one = "generators: [{list: {elements: [{env: prod}]}}]"
	tests := []struct{ name, spec, want string }{
		{"an unknown name stays", one + ", template: {spec: {a: '{{env}}-{{other}}'}}", `{"a":"prod-{{other}}"}`},
		{"keys are filled in", one + ", template: {spec: {'{{env}}': 1}}", `{"prod":1}`},
		{
			"a value stays text", `generators: [{list: {elements: [{env: "a\", b: \"c\n"}]}}], template: {spec: {a: '{{env}}'}}`,
			`{"a":"a\", b: \"c\n"}`,
		},
		{
			"a generator's own template comes first",
			"generators: [{list: {elements: [{env: prod}], template: {spec: {source: {path: 'own/{{env}}'}}}}}], template: {spec: {source: {path: shared, repoURL: url}}}",
			`{"source":{"path":"own/prod","repoURL":"url"}}`,
		},
		{
			"a patch changes all but the project",
			"goTemplate: true, " + one + `, template: {spec: {project: own, source: {path: a, chart: b}}},
			 templatePatch: '{{if eq .env "prod"}}spec: {project: other, source: {chart: null, path: {{.env}} } }{{end}}'`,
			`{"project":"own","source":{"path":"prod"}}`,
		},
		{
			"functions", "goTemplate: true, " + one + `, template: {spec: {a: '{{upper .env}} {{normalize "A_b"}} {{slugify 7 "one two three"}} {{(fromYaml "k: v").k}} {{fromYamlArray "[x]" | toYaml}}'}}`,
			`{"a":"PROD a-b one-two v - x"}`,
		},
		{
			"the second generator of a matrix takes the parameters of the first",
			`goTemplate: true, generators: [{matrix: {generators: [{list: {elements: [{e: dev}]}}, {git: {GIT, files: [{path: 'envs/{{.e}}/*'}], values: {v: '{{.env.size}}'}}}]}}],
			 template: {spec: {a: '{{.env.name}}{{.values.v}}'}}`,
			`{"a":"dev1"}`,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, warnings := expand(t, test.spec, "")
			if len(got) != 1 || warnings != nil {
				t.Fatalf("got %v with the warnings %v", got, warnings)
			}
			if diff := cmp.Diff(test.want, got[0].Node.Get("spec").JSON()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestWhatCannotBeExpanded(t *testing.T) {
	t.Setenv("PASSWORD", "hunter2")
	running := func(text string) string {
		return "goTemplate: true, generators: [{list: {elements: [{a: b}]}}], template: {spec: {a: '" + text + "'}}"
	}
	hundred := "{list: {elements: [" + strings.Repeat("{}, ", 101) + "]}}"
	tests := []struct {
		name, spec, objects string
		cause               report.Cause
		says                string
	}{
		{name: "the environment", spec: running(`{{env "PASSWORD"}}`), cause: report.BrokenTemplate, says: `"env" not defined`},
		{name: "the environment in a text", spec: running(`{{expandenv "$PASSWORD"}}`), cause: report.BrokenTemplate, says: `"expandenv" not defined`},
		{name: "a host", spec: running(`{{getHostByName "localhost"}}`), cause: report.BrokenTemplate, says: `"getHostByName" not defined`},
		{name: "chance", spec: running(`{{randInt 0 9}}`), cause: report.BrokenTemplate, says: `"randInt" not defined`},
		{name: "a long loop", spec: running(`{{range 9000000000000}}{{end}}`), cause: report.BrokenTemplate, says: "loops for too long"},
		{name: "a long list", spec: running(`{{until 9000000000}}`), cause: report.BrokenTemplate, says: "loops for too long"},
		{name: "a text that doubles", spec: running(`{{$a := "a"}}{{range 99}}{{$a = cat $a $a}}{{end}}`), cause: report.BrokenTemplate, says: "32 MiB"},
		{name: "a map that holds itself", spec: running(`{{$a := dict}}{{set $a "a" $a}}`), cause: report.BrokenTemplate, says: "32 MiB"},
		{name: "recursion", spec: running(`{{define "a"}}{{template "a"}}{{template "a"}}{{end}}{{template "a"}}`), cause: report.BrokenTemplate, says: "cannot make"},
		{name: "a missing key", spec: running("{{.c}}") + ", goTemplateOptions: [missingkey=error]", cause: report.BrokenTemplate, says: `"c"`},
		{name: "an unknown option", spec: running("a") + ", goTemplateOptions: [strict]", cause: report.BrokenTemplate, says: `no option "strict"`},
		{name: "too many", spec: "generators: [{matrix: {generators: [" + hundred + ", " + hundred + "]}}]", cause: report.BrokenTemplate, says: "more than 10000"},
		{name: "a number without goTemplate", spec: "generators: [{list: {elements: [{size: 1}]}}]", cause: report.BrokenTemplate, says: "put it in quotes"},
		{name: "a file that is no map", spec: "generators: [{git: {GIT, files: [{path: broken}]}}]", cause: report.BrokenTemplate, says: "broken/config.yaml"},
		{name: "a service in a matrix", spec: "generators: [{matrix: {generators: [" + hundred + ", {pullRequest: {}}]}}]", cause: report.Generator, says: "pull requests"},
		{name: "another repository", spec: "generators: [{git: {repoURL: 'https://example.test/other', directories: [{path: '*'}]}}]", cause: report.Generator, says: "another repository"},
		{name: "another revision", spec: "generators: [{git: {repoURL: '" + fleet + "', revision: v1, directories: [{path: x}]}}]", cause: report.OtherRevision, says: `"v1"`},
		{name: "no cluster", spec: "generators: [{clusters: {}}]", cause: report.MissingCluster, says: "stand-in"},
		{
			name: "a sealed cluster", spec: "generators: [{clusters: {}}]", cause: report.MissingCluster, says: `"edge"`,
			objects: "{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: edge}, spec: {template: {metadata: {labels: {argocd.argoproj.io/secret-type: cluster}}}}}",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			_, warnings := expand(t, test.spec, test.objects)
			if len(warnings) != 1 || !warnings[0].Is(test.cause) {
				t.Fatalf("got %v, want one warning of the cause %v", warnings, test.cause)
			}
			if text := warnings[0].String(); !strings.Contains(text, test.says) || strings.Contains(text, "hunter2") {
				t.Errorf("the warning should say %q, and no secret: %s", test.says, text)
			}
		})
	}
}

func TestTemplateGetsNoCredentials(t *testing.T) {
	got, _ := expand(t, "goTemplate: true, generators: [{clusters: {}}], template: {spec: {all: '{{toJson .}}'}}", clusters)
	if text := got[1].Node.JSON(); !strings.Contains(text, "Prod_1") || strings.Contains(text, "hunter2") {
		t.Errorf("the parameters are %s", text)
	}
}
