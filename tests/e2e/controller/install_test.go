//go:build e2e

package controller

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testcluster"
	"berth.fn/berth/tests/testimage"
	"berth.fn/berth/tests/testregistry"
)

func TestInstalledDeployment(t *testing.T) {
	s := newSpace(t, testregistry.Options{OnDemand: true})
	own := &space{t: t, namespace: testcluster.Namespace}
	var deployment appsv1.Deployment
	must(t, cluster.Get(own.path("Deployment")+"/berth-controller", &deployment))
	// The namespace admits only pods that meet the restricted standard, so none is root.
	await(t, "two pods", func() bool { return len(own.list("Pod")) >= 2 }) // Other tests have begun rollouts, which never end here.
	var budget policyv1.PodDisruptionBudget
	must(t, cluster.Get("/apis/policy/v1/namespaces/berth-system/poddisruptionbudgets/berth-controller", &budget))
	want(t, "the budget's selector", budget.Spec.Selector.String(), deployment.Spec.Selector.String())
	want(t, "the pods that may be down", budget.Spec.MaxUnavailable.IntValue(), 1)

	// The program runs with the shipped flags and policy, and answers the shipped probes.
	container := deployment.Spec.Template.Spec.Containers[0]
	var config corev1.ConfigMap
	must(t, cluster.Get("/api/v1/namespaces/berth-system/configmaps/"+deployment.Spec.Template.Spec.Volumes[0].ConfigMap.Name, &config))
	want(t, "the flags", strings.Join(container.Args, " "), "--config="+container.VolumeMounts[0].MountPath+"/policy.yaml --leader-elect --pods")
	replica, _ := startReplica(t, config.Data["policy.yaml"]+registriesField(), "--update-every", "0")
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		_, err := replica.Get(probe.HTTPGet.Path)
		must(t, err)
	}
	m := app(s.image("any/a:1-SNAPSHOT"))
	want(t, "the patch of a workload that has not opted in", s.patchFrom(replica, m), "")
	m.metadata = `labels: {berth.fn/enabled: "true"}`
	wantText(t, s.patchFrom(replica, m), "@sha256:", "everyRun")
}

// TestTheManualsKustomization has the API server check what the manual tells users to write for the controller.
func TestTheManualsKustomization(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	pages := harness.Read(t, filepath.Join(harness.Root(), "docs", "guides", "cluster.md")) +
		harness.Read(t, filepath.Join(harness.Root(), "docs", "reference", "controller.md"))
	blocks := func(start string) (text string) {
		for _, m := range regexp.MustCompile("(?s)```yaml\n("+start+".*?)```").FindAllStringSubmatch(pages, -1) {
			text += strings.TrimPrefix(m[1], start+"\n")
		}
		return text
	}
	folder := t.TempDir()
	must(t, os.CopyFS(filepath.Join(folder, "deploy"), os.DirFS(filepath.Join(harness.Root(), "deploy"))))
	kustomization := blocks("# kustomization.yaml")
	for _, list := range []string{"components:", "patches:", "replacements:"} {
		kustomization += list + "\n" + blocks(list)
	}
	write(t, folder, "kustomization.yaml", kustomization)
	write(t, folder, "policy.yaml", blocks("# policy.yaml")+"# the user's own\n")
	applied := s.command("").Run(t, "kubectl", "apply", "--dry-run=server", "-oyaml", "-k", folder).Stdout
	wantText(t, applied, "image: registry.example.com/berth-controller:1", "- --pods", "name: verify.berth.fn", "# the user's own")
	want(t, "the webhooks that leave the namespace out", strings.Count(applied, "- calico-system"), 4)
	want(t, "those that ignore a failure", strings.Count(applied, "failurePolicy: Ignore"), 1)
}

func TestSystemNamespacesAreLeftOut(t *testing.T) {
	s := newSpace(t, testregistry.Options{OnDemand: true})
	for namespace, pinned := range map[string]bool{"kube-system": false, testcluster.Namespace: false, s.namespace: true} {
		var created workload
		must(t, cluster.Call(http.MethodPost, (&space{namespace: namespace}).path("Deployment")+"?dryRun=All", []byte(app(s.image("shop/a:1")).String()), &created))
		want(t, "whether a Deployment in "+namespace+" is pinned", strings.Contains(created.images(), "@"), pinned)
	}
}

func TestServiceAccountHasNoSpareRights(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	kubeconfig, err := cluster.KubeconfigOf(testcluster.Namespace, testcluster.Name)
	must(t, err)
	rights := func(namespace string) (granted []string) {
		var review authorizationv1.SelfSubjectRulesReview
		must(t, yaml.Unmarshal([]byte(s.kubectl(
			"{apiVersion: authorization.k8s.io/v1, kind: SelfSubjectRulesReview, spec: {namespace: "+namespace+"}}",
			"--kubeconfig", kubeconfig, "create", "--validate=false", "-oyaml", "-f-").Stdout), &review))
		for _, rule := range review.Status.ResourceRules {
			for _, resource := range rule.Resources {
				if !strings.HasPrefix(resource, "selfsubject") && resource != "clustertrustbundles" { // Everybody has these.
					granted = append(granted, strings.Join(append([]string{resource, strings.Join(rule.Verbs, ",")}, rule.ResourceNames...), " "))
				}
			}
		}
		slices.Sort(granted)
		return granted
	}
	everywhere := rights(s.namespace)
	want(t, "the rights in any namespace", strings.Join(everywhere, "; "), "controllerrevisions list; cronjobs get,list,patch; daemonsets get,list,patch; deployments get,list,patch; "+
		"events create; jobs get; mutatingwebhookconfigurations get,update berth-controller; mutatingwebhookconfigurations list,watch; namespaces list; "+
		"replicasets get; replicationcontrollers get; secrets get; serviceaccounts get; statefulsets get,list,patch")
	further := slices.DeleteFunc(rights(testcluster.Namespace), func(right string) bool { return slices.Contains(everywhere, right) })
	want(t, "the further rights in its own", strings.Join(further, "; "),
		"leases create; leases get,update berth-controller; secrets list,watch; secrets update berth-controller-tls")
}

// TestImage is not parallel, since the compiler would starve the other tests.
func TestImage(t *testing.T) {
	image := testimage.BuildController(t, runtime.GOARCH)
	podman := harness.Command{Env: image.Env}
	wantText(t, podman.Run(t, "podman", "image", "inspect", "--format={{.Config.User}}", image.Name).Stdout, "65534:65534")
	run := []string{"run", "--rm", "--network=none", "--read-only", "--volume", filepath.Join(harness.Root(), "deploy") + ":/etc/berth:ro", image.Name}
	wantText(t, podman.Run(t, "podman", append(run, "--version")...).Stdout, testimage.Version)
	// It has read the policy by the time that it misses a cluster.
	wantText(t, podman.Try(t, "podman", append(run, "--config=/etc/berth/policy.yaml")...).Stderr, "no cluster to connect to")
}
