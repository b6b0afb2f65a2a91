package helmrelease

import (
	"encoding/json"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/render/chart"
)

// inRepository reads a release of the unit apps/base, which clusters/prod deploys.
// Each of the other files holds one resource.
func inRepository(t *testing.T, spec, postBuild string, files map[string]string) (*chart.Release, *chart.Error) {
	t.Helper()
	items := parse(t, "{kind: HelmRelease, metadata: {name: web, namespace: apps}, spec: {"+spec+"}}"+sources)
	repository := &Repository{Unit: "apps/base", Deployer: parse(t, "{metadata: {namespace: flux}, spec: {postBuild: {"+postBuild+"}}}")[0]}
	repository.Deployer.File = "clusters/prod/apps.yaml"
	others := items[:0:0]
	for file, text := range files {
		r := parse(t, text)[0]
		r.File, others = file, append(others, r)
	}
	repository.Named = among(others)
	return Read(items[0], nil, Surroundings{Items: among(items), Repository: repository})
}

func TestValuesFromTheRepository(t *testing.T) {
	vars := func(data string) string { return "{kind: ConfigMap, metadata: {name: vars}, data: {" + data + "}}" }
	clusters := map[string]string{"clusters/prod/vars.yaml": vars(`N: "3", values.yaml: "a: prod"`), "clusters/staging/vars.yaml": vars(`N: "1", values.yaml: "a: staging"`)}
	const fromVars, fromElsewhere = "{kind: ConfigMap, name: vars}", "{kind: Secret, name: elsewhere}"
	for name, c := range map[string]struct {
		spec, postBuild string
		files           map[string]string
		want            string
		floats          bool
	}{
		"no postBuild":         {spec: "values: {a: '${N} $$'}", want: `{"a":"${N} $$"}`},
		"the nearest":          {spec: "valuesFrom: [" + fromVars + "]", files: clusters, want: `{"a":"prod"}`},
		"two as near":          {spec: "valuesFrom: [" + fromVars + "]", files: map[string]string{"x/a.yaml": clusters["clusters/prod/vars.yaml"], "y/a.yaml": vars("")}, want: `{}`, floats: true},
		"another's variables":  {spec: "valuesFrom: [" + fromVars + "]", postBuild: "substitute: {N: x}", files: map[string]string{"x/a.yaml": vars(`values.yaml: "a: ${N}"`)}, want: `{"a":"${N}"}`, floats: true},
		"variables":            {spec: "values: {a: '${N}', b: '$${N} ${M:=m}${UNSET}'}", postBuild: "substituteFrom: [" + fromVars + "]", files: clusters, want: `{"a":3,"b":"${N} m"}`},
		"inline ones win":      {spec: "values: {a: '${N}'}", postBuild: "substitute: {N: inline}, substituteFrom: [" + fromVars + ", " + fromElsewhere + "]", files: clusters, want: `{"a":"inline"}`},
		"a later source might": {spec: "values: {a: '${N}'}", postBuild: "substituteFrom: [" + fromVars + ", " + fromElsewhere + "]", files: clusters, want: `{"a":3}`, floats: true},
		"a missing source":     {spec: "values: {a: '${N}', b: '${M:=m}'}", postBuild: "substituteFrom: [" + fromElsewhere + "]", want: `{"a":"${unknown}","b":"m"}`, floats: true},
		"one that is not used": {spec: "values: {a: $}", postBuild: "substituteFrom: [" + fromElsewhere + "]", want: `{"a":"$"}`},
		"an encrypted one":     {spec: "values: {a: '${N}'}", postBuild: "substituteFrom: [" + fromVars + "]", files: map[string]string{"x/a.yaml": vars(`N: "ENC[AES256_GCM,data:a]"`)}, want: `{"a":"${unknown}"}`, floats: true},
	} {
		release, err := inRepository(t, exact+c.spec, c.postBuild, c.files)
		if err != nil {
			t.Fatalf("%s: %s", name, err.Problem.Error())
		}
		if got, _ := json.Marshal(release.Values); string(got) != c.want || (release.Floats != nil) != c.floats {
			t.Errorf("%s: got %s and floats for %v, want %s", name, got, release.Floats, c.want)
		}
	}
}

func TestFaultsInTheRepository(t *testing.T) {
	const source = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: twice}, spec: {url: oci://a.example/app}}"
	files := map[string]string{"x/a.yaml": source, "y/a.yaml": strings.Replace(source, "a.example", "b.example", 1)}
	for spec, want := range map[string]string{
		"chartRef: {kind: OCIRepository, name: twice}": "defined differently in",
		"chartRef: {kind: OCIRepository, name: none}":  "is not in the repository",
		exact + "values: {a: '${'}":                    "cannot fill the postBuild variables",
	} {
		if _, err := inRepository(t, spec, "substitute: {A: b}", files); err == nil || !strings.Contains(err.Problem.Error(), want) {
			t.Errorf("%s gives %+v, want %q", spec, err, want)
		}
	}
}
