package charts

// This file has the objects of flux-operator. The operator itself is in no package, so asOperator stands
// in for it, with templates that only print their inputs.

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"berth.fn/berth/tests/testchart"
)

// resourceSet returns a ResourceSet that ends inside its spec.
func resourceSet(spec string) string {
	return "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: tenants, namespace: apps}\nspec:\n" + spec
}

const tenants = "  inputs: [{tenant: red, tag: v1, sidecar: false}, {tenant: blue, tag: v2, sidecar: true}]\n"

// releaseForTenants is the value of resources. Each tenant gets a source and a release.
const releaseForTenants = `
    - apiVersion: source.toolkit.fluxcd.io/v1
      kind: HelmRepository
      metadata: {name: charts, namespace: << inputs.tenant >>}
      spec: {url: "CHARTS"}
    - apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: shop, namespace: << inputs.tenant >>}
      spec:
        chart: {spec: {chart: shop, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
        values: {tag: << inputs.tag >>, sidecar: << inputs.sidecar >>}
`

// asOperator returns what the ResourceSet among some manifests makes of its spec.resources for a tenant.
func (f *fixture) asOperator(manifests, tenant string) string {
	f.Helper()
	var set struct {
		Spec struct {
			Inputs    []map[string]json.RawMessage
			Resources []json.RawMessage
		}
	}
	for _, object := range testchart.Objects(f.T, manifests) {
		if object["kind"] == "ResourceSet" {
			text, _ := json.Marshal(object)
			f.same(nil, json.Unmarshal(text, &set))
		}
	}
	var made string
	for _, input := range set.Spec.Inputs {
		for _, template := range set.Spec.Resources {
			asYAML, _ := yaml.JSONToYAML(template)
			text := string(asYAML)
			for key, value := range input {
				text = strings.ReplaceAll(text, "<< inputs."+key+" >>", strings.Trim(string(value), `"`))
			}
			f.lacks(text, "<<")
			if string(input["tenant"]) == `"`+tenant+`"` {
				made += "---\n" + text
			}
		}
	}
	return made
}

func (f *fixture) eachTenantGetsThePolicy(manifests string) {
	f.Helper()
	f.has(f.deploysThePolicy(f.asOperator(manifests, "red"), "shop shop --namespace red --set tag=v1"), f.pin("web:v1"), f.pin("worker:v1"))
	f.has(f.deploysThePolicy(f.asOperator(manifests, "blue"), "shop shop --namespace blue --set tag=v2,sidecar=true"), f.pin("web:v2"), f.pin("worker:v2"))
}

func newSetFixture(t *testing.T, spec string) *fixture {
	f := newFixture(t, testchart.Shop())
	f.write("apps/kustomization.yaml", "resources: [set.yaml]\n", "apps/set.yaml", resourceSet(spec))
	return f
}

const namespaceForTenants = "\n    - {apiVersion: v1, kind: Namespace, metadata: {name: << inputs.tenant >>}, spec: {}}"

func TestTheReleasesOfAResourceSetArePinned(t *testing.T) {
	f := newSetFixture(t, strings.Replace(tenants, "v2", `"${TAG}"`, 1)+"  resources:"+releaseForTenants)
	f.deployApps("prod", "  postBuild: {substitute: {TAG: v2}}\n")
	f.lacks(f.run("berth compile"), "warning")
	f.eachTenantGetsThePolicy(f.fluxBuild("prod"))
	f.unchangedBy("berth compile --offline")
	f.has(f.run("berth check -R --offline"), "11 images pinned, 0 unpinned")
	f.has(f.run("berth list -R"), "ResourceSet/apps/tenants > HelmRelease/blue/shop > Job/blue/shop-migrate")

	// Another entry takes the position of the release, and must not get its post-renderers.
	f.replace("apps/set.yaml", "  resources:", "  resources:"+namespaceForTenants)
	f.lacks(f.fluxBuild("prod"), "postRenderers")
	f.has(f.fail("berth check -R"), "berth compile")
	f.run("berth compile")
	f.eachTenantGetsThePolicy(f.fluxBuild("prod"))

	compiled := f.read("apps/berth.gen.yaml")
	f.write("apps/kustomization.yaml", strings.Replace(f.read("apps/kustomization.yaml"), "set.yaml", "set.yaml, reviews.yaml", 1), "apps/reviews.yaml", reviews)
	f.write("apps/set.yaml", resourceSet("  inputsFrom: [{name: reviews}]\n  resources:"+namespaceForTenants+releaseForTenants))
	f.has(f.fail("berth compile"), "error LostEdit", "asks a service for inputs")
	f.same(compiled, f.read("apps/berth.gen.yaml"))
}

const reviews = `apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSetInputProvider
metadata: {name: reviews, namespace: apps}
spec: {type: GitHubPullRequest, url: "https://git.test/acme/shop"}
`

const workloadForTenants = `
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: front, namespace: << inputs.tenant >>}
      spec:
        template:
          spec:
            containers:
              - {name: front, image: "example.test/front:<< inputs.tag >>"}
              - {name: logs, image: "example.test/logs:1"}
`

func TestAResourceSetThatIsEditedInPlace(t *testing.T) {
	f := newFixture(t, testchart.Shop())
	literal := strings.Replace(workloadForTenants, "<< inputs.tag >>", "1", 1)
	f.write("set.yaml", resourceSet(tenants+"  resources:"+releaseForTenants+literal))
	authored := f.read("set.yaml")
	f.lacks(f.run("berth render -w ."), "warning")
	f.eachTenantGetsThePolicy(f.read("set.yaml"))
	f.has(f.asOperator(f.read("set.yaml"), "red"), "example.test/logs:1@sha256:")
	f.unchangedBy("berth render -w .")
	f.has(f.run("berth check --complete ."), "13 images pinned, 0 unpinned")

	moved := f.registry.Push("web:v1", 2)
	f.run("berth update .")
	f.has(f.read("set.yaml"), moved)
	f.run("berth check --complete .")

	f.replace("set.yaml", "  resources:", "  resources:"+namespaceForTenants)
	f.run("berth revert -w .")
	f.same(strings.Replace(authored, "  resources:", "  resources:"+namespaceForTenants, 1), f.read("set.yaml"))
}

func TestATemplatedImageIsListedAndFailsTheGate(t *testing.T) {
	f := newSetFixture(t, tenants+"  resources:"+workloadForTenants)
	f.replace("berth.yaml", "render: true", "render: false")
	out := f.run("berth compile")
	f.has(out, `in its Deployment/front`, `"example.test/front:v1" is left as it is`, `"example.test/front:v2" is left as it is`)
	f.lacks(out, "logs:1\" is left", "settings are withheld", "placeholder")
	f.has(f.asOperator(f.output("kustomize build apps").Stdout, "red"), f.pin("logs:1"), "key: dedicated")
	f.has(f.fail("berth check -R"), "PinWithheld", "front:v2")
	f.has(f.output("berth list -R").Stdout, "example.test/front:v1", "example.test/front:v2")

	for _, tag := range []string{"v1", "v2"} {
		f.replace("apps/set.yaml", "tag: "+tag, `tag: "`+strings.TrimPrefix(f.pin("front:"+tag), "example.test/front:")+`"`)
	}
	f.has(f.run("berth check -R"), "3 images pinned, 0 unpinned")
}

func TestAnInputThatThePolicyCoversIsPinned(t *testing.T) {
	whole := strings.Replace(workloadForTenants, "example.test/front:<< inputs.tag >>", "<< inputs.image >>", 1)
	f := newSetFixture(t, "  inputs: [{tenant: red, image: 'example.test/front:1'}]\n  resources:"+whole)
	f.has(f.run("berth compile"), "Uncovered", "spec.inputs[].image", "PinWithheld")
	f.replace("berth.yaml", "embedded: [", "embedded: [{path: 'spec.inputs[].image'}, ")
	f.lacks(f.run("berth compile"), "warning")
	f.has(f.asOperator(f.output("kustomize build apps").Stdout, "red"), f.pin("front:1"))
	f.run("berth check -R")
}

// asText returns the entries of resources as the value of resourcesTemplate.
func asText(resources string) string {
	return " |" + strings.NewReplacer("\n    - ", "\n    ---\n    ", "\n      ", "\n    ").Replace(resources)
}

func TestWhatNoPatchReachesIsListedAndWithheld(t *testing.T) {
	f := newSetFixture(t, tenants+"  resourcesTemplate:"+asText(releaseForTenants+workloadForTenants))
	f.has(f.run("berth compile"), "in the chart of its HelmRelease/shop, Deployment/shop-web", "made of text")
	// compile prints only the first few of so many warnings.
	f.has(f.run("berth explain -R example.test/logs:1"), `"example.test/logs:1" is left as it is`)
	f.lacks(f.read("apps/kustomization.yaml"), "berth.gen.yaml")
	f.has(f.fail("berth check -R"), "PinWithheld", "SettingWithheld")
	f.has(f.output("berth list -R").Stdout, "example.test/worker:v2", "example.test/front:v1")

	f.write("apps/set.yaml", resourceSet(tenants+"  resources:"+releaseForTenants))
	f.lacks(f.run("berth compile"), "warning")
}

func TestAPostRendererRepeatsNoTemplate(t *testing.T) {
	f := newFixture(t, flexible().Replace("{{ toJson .Values.args }}", `["run example.test/worker:1 <<< input"]`))
	f.replace("berth.yaml", "{arg: --worker-image}", "{path: 'spec.template.spec.containers[].args[]'}")
	f.write("apps/kustomization.yaml", "resources: [set.yaml]\n", "apps/set.yaml", resourceSet(tenants+"  resources:"+releaseForTenants))
	f.has(f.run("berth compile"), "would have to repeat a <<")
	f.has(f.deploy(f.asOperator(f.output("kustomize build apps").Stdout, "red"), "shop", "shop shop"), f.pin("web:1.0"))
}

const pinnedFront = "\n    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: << inputs.tenant >>}, spec: {template: {spec: {containers: [{name: a, image: '<< inputs.image >>'}]}}}}\n"

// Follows the remedy of MissingProvider.
// Follows the remedy of OutsideInputs.
// Follows the remedy of BrokenTemplate.
// Follows the remedy of NestedDeployer.
// Follows the remedy of UnknownInput.
func TestTheRemediesForInputsThatAreNotSeen(t *testing.T) {
	f := newSetFixture(t, "")
	f.replace("berth.yaml", "  embedded:", "  repository: {assume: [.berth/cluster.yaml]}\n  embedded:")
	f.deployApps("prod", "")
	inputs := "{tenant: red, image: '" + f.pin("front:1") + "'}"
	static := strings.Replace(reviews, `GitHubPullRequest, url: "https://git.test/acme/shop"`, "Static, defaultValues: "+inputs, 1)
	fromProvider := "  inputsFrom: [{name: reviews}]\n  resources:" + pinnedFront
	written := "  inputs: [" + inputs + "]\n  resources:" + pinnedFront
	nested := "  resources: [{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: inner}, spec: {}}]\n"
	for _, c := range []struct{ cause, spec, assumed, mendedSpec, mendedAssumed string }{
		{cause: "MissingProvider", spec: fromProvider, mendedSpec: fromProvider, mendedAssumed: static},
		{cause: "OutsideInputs", spec: fromProvider, assumed: reviews, mendedSpec: written},
		{cause: "BrokenTemplate", spec: strings.Replace(written, "inputs.image", "inputs.other", 1), mendedSpec: written},
		{cause: "UnfollowedField", spec: written + "  overlays: [a]\n", mendedSpec: written},
		{cause: "NestedDeployer", spec: nested, mendedSpec: written},
	} {
		f.write("apps/set.yaml", resourceSet(c.spec), ".berth/cluster.yaml", c.assumed)
		f.run("berth compile")
		f.has(f.fail("berth check -R"), c.cause, "ResourceSet/apps/tenants")
		f.write("apps/set.yaml", resourceSet(c.mendedSpec), ".berth/cluster.yaml", c.mendedAssumed)
		f.run("berth compile")
		f.has(f.run("berth check -R"), "1 image pinned")
	}

	f.write("apps/set.yaml", resourceSet(strings.Replace(written, "red", `"${TENANT}"`, 1)))
	f.has(f.fail("berth check --complete apps/set.yaml"), "UnknownInput")
	f.deployApps("prod", "  postBuild: {substitute: {TENANT: red}}\n")
	f.run("berth check -R")
}

const instance = `apiVersion: fluxcd.controlplane.io/v1
kind: FluxInstance
metadata: {name: flux, namespace: flux-system}
spec:
  distribution: {version: 2.x, registry: example.test/fluxcd}
  components: [source-controller]
  sync: {kind: GitRepository, url: "https://git.test/acme/fleet", ref: refs/heads/main, path: clusters/prod}
  kustomize:
    patches:
      - target: {kind: Kustomization}
        patch: '[{"op": "add", "path": "/spec/images", "value": [{"name": "example.test/web", "newTag": "v2"}]}]'
`

const foreignApps = `  inputs: [{tenant: red}]
  resources:
    - apiVersion: source.toolkit.fluxcd.io/v1
      kind: OCIRepository
      metadata: {name: apps, namespace: << inputs.tenant >>}
      spec: {url: "oci://example.test/apps/<< inputs.tenant >>"}
    - apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: << inputs.tenant >>}
      spec: {path: ./prod, sourceRef: {kind: OCIRepository, name: apps}}
`

// Follows the remedy of FluxControllers.
func TestAFluxInstanceInTheFolderThatItSyncs(t *testing.T) {
	f := newFixture(t)
	f.write("berth.yaml", strings.Split(policy, "  pullPolicy:")[0],
		"clusters/prod/kustomization.yaml", "resources: [flux.yaml, set.yaml, web.yaml]\n",
		"clusters/prod/flux.yaml", instance, "clusters/prod/set.yaml", resourceSet(foreignApps),
		"clusters/prod/web.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: example.test/web}]}}\n")
	f.run("berth compile")
	f.has(f.read("clusters/prod/berth.gen.yaml"), "newTag: v2")
	f.has(f.fail("berth check -R"),
		"clusters/prod/flux.yaml:5: FluxInstance/flux-system/flux", "example.test/fluxcd/source-controller",
		"clusters/prod/set.yaml:14: Kustomization/red/apps", `its source, the OCIRepository "apps", is not this repository`)

	f.write("berth.yaml", f.read("berth.yaml")+"  ignore: [{reason: ImplicitImage, cause: OtherSource, select: {kind: ResourceSet, name: tenants}}]\n")
	const setsImage = "      - target: {kind: Deployment}\n        patch: '[{\"op\": \"replace\", \"path\": \"/spec/template/spec/containers/0/image\", \"value\": \"IMAGE\"}]'\n"
	f.write("clusters/prod/flux.yaml", instance+strings.Replace(setsImage, "IMAGE", "example.test/source:1", 1))
	f.has(f.fail("berth check -R"), "in its Deployment/source-controller", `"example.test/source:1" is left as it is`)
	f.replace("clusters/prod/flux.yaml", "example.test/source:1", f.pin("source:1"))
	f.has(f.run("berth check -R"), "2 images pinned, 0 unpinned")
}

func TestTheFunctionSeesIntoTheOperatorsObjects(t *testing.T) {
	f := newSetFixture(t, tenants+"  resources:"+releaseForTenants+workloadForTenants)
	f.write("apps/kustomization.yaml", "resources: [set.yaml, flux.yaml]\ntransformers: [berth.yaml]\n", "apps/flux.yaml", instance, "apps/berth.yaml", f.read("berth.yaml"))
	const build = "kustomize build --enable-alpha-plugins --enable-exec apps"
	out := f.output(build)
	f.eachTenantGetsThePolicy(out.Stdout)
	f.has(out.Stderr, "example.test/fluxcd/source-controller", `"example.test/front:v2" is left as it is`)

	f.replace("apps/berth.yaml", "render: true", "render: false")
	f.has(f.output(build).Stderr, "set charts.render: true", "example.test/fluxcd/source-controller", "example.test/front:v2")
}

func TestAFolderThatAResourceSetMayDeployKeepsItsFile(t *testing.T) {
	f := newFixture(t)
	deploysBase := strings.NewReplacer("./prod", "./<< inputs.tenant >>", "{kind: OCIRepository, name: apps}", "{kind: GitRepository, name: flux-system}").Replace(foreignApps)
	f.write("berth.yaml", strings.Split(policy, "  pullPolicy:")[0], "cluster/set.yaml", resourceSet(deploysBase), "cluster/reviews.yaml", reviews,
		"red/kustomization.yaml", "resources: [web.yaml]\n", "blue/kustomization.yaml", "resources: [../red]\n",
		"red/web.yaml", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: web, image: example.test/web:1}]}}}}\n")
	f.run("berth compile")
	compiled := f.read("red/berth.gen.yaml")
	f.replace("cluster/set.yaml", "inputs: [{tenant: red}]", "inputsFrom: [{name: reviews}]")
	f.has(f.run("berth compile"), "OutsideInputs")
	f.same(compiled, f.read("red/berth.gen.yaml"))
}

func TestAnIncluderHasItsOwnPinsInAResourceSet(t *testing.T) {
	f := newSetFixture(t, tenants+"  resources:"+releaseForTenants)
	f.deployApps("staging", "")
	f.write("prod/kustomization.yaml", "resources: [../apps]\n", "prod/berth.yaml", strings.Replace(policy, "value: shop", "value: prod", 1))
	f.lacks(f.run("berth compile"), "warning")
	f.run("berth check -R")
	f.eachTenantGetsThePolicy(f.output("kustomize build apps").Stdout)
	deployed := f.deploy(f.asOperator(f.output("kustomize build prod").Stdout, "blue"), "shop", "shop shop --namespace blue --set tag=v2,sidecar=true")
	f.has(deployed, f.pin("web:v2"), "value: prod")
	f.lacks(deployed, "value: shop")
}

func TestAResourceSetNeedsNoTolerationsOfItsOwn(t *testing.T) {
	withImage := strings.Replace(releaseForTenants, "values: {", "values: {image: {repository: example.test/web, tag: v1}, ", 1)
	f := newSetFixture(t, tenants+"  resources:"+withImage)
	f.replace("berth.yaml", "  embedded:", "  discover: true\n  embedded:")
	f.run("berth compile")
	f.lacks(f.run("berth check -R"), "warning")
}
