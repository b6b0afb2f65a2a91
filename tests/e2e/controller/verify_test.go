//go:build e2e

package controller

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"berth.fn/berth/tests/testcluster"
	"berth.fn/berth/tests/testregistry"
	"berth.fn/berth/tests/testsigner"
)

var verifyField = fmt.Sprintf("  verify: [{match: '127.0.0.1:*/signed/*', publicKey: %q}]\n", signer.PublicKey())

func (s *space) pushSigned(name string) string {
	s.t.Helper()
	pinned := s.push(name, 1)
	must(s.t, signer.Sign(pinned, testsigner.Bundle))
	return pinned
}

// recordOf returns the metadata field for a record.
func recordOf(lines ...string) string {
	return fmt.Sprintf("annotations: {%s: %q}", recordKey, "v1\n"+strings.Join(lines, "\n")+"\n")
}

func imageLine(policy, was, now string) string {
	return fmt.Sprintf(`{"policy":%q,"setting":"images","path":"spec.template.spec.containers[name=c0].image","was":%q,"now":%q,"pin":%[2]q}`, policy, was, now)
}

func TestVerify(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	good, tag := s.pushSigned("signed/a:1"), s.image("signed/a:1")
	s.apply(app(tag))
	s.wantImages(good)
	bad := s.push("signed/a:2", 1)
	s.wantDenied(app(s.image("signed/a:2")), "Unverified", "no signature")
	s.wantDenied(app(bad), "Unverified")

	t.Log("Neither a refresh nor the schedule moves a pin to an unsigned rebuild.")
	s.push("signed/a:1", 2)
	wantText(t, fmt.Sprint(s.patch("Deployment", "app", "metadata: {annotations: {berth.fn/refresh: now}}")), "Unverified")
	s.startSchedule("1s").awaitWholePass()
	s.wantImages(good)
	wantText(t, s.events()[0].Message, "Unverified")

	t.Log("The image of a running Pod can be changed, and nothing pins it then.")
	must(t, s.create(manifest{kind: "Pod", images: []string{good}}))
	next := s.pushSigned("signed/a:3")
	for _, image := range []string{bad, s.image("signed/a:3")} {
		wantText(t, s.try("", "set", "image", "pod/app", "c0="+image).Stderr, "Unverified")
	}
	s.kubectl("", "set", "image", "pod/app", "c0="+next)
}

func TestAForgedRecordGetsNoUnsignedImageIn(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	good, tag := s.pushSigned("signed/a:1"), s.image("signed/a:1")
	bad := tag + "@" + s.registry.Push("signed/a:other", 1)
	for _, owner := range []string{"cluster", "other"} {
		for name, line := range map[string]string{
			"a pin of the signed tag":    imageLine(owner, tag, bad),
			"an unmatched image":         imageLine(owner, s.image("unmatched/a:1"), bad),
			"the signed digest":          imageLine(owner, good, bad),
			"the image as a pull policy": fmt.Sprintf(`{"policy":%q,"setting":"pullPolicy","path":"spec.template.spec.containers[name=c0].image","was":%q,"now":%q}`, owner, good, bad),
		} {
			object := strings.ToLower(owner + "-" + strings.ReplaceAll(name, " ", "-"))
			err := s.create(manifest{name: object, images: []string{bad}, metadata: recordOf(line)})
			if err != nil {
				wantText(t, err.Error(), "Unverified")
			} else if got := s.get("Deployment", object).images(); strings.Contains(got, digestOf(bad)) {
				t.Errorf("%s by the policy %s: got %s in", name, owner, got)
			}
		}
	}

	t.Log("An annotation alone can be stored, but is then no source of digests.")
	s.apply(app(tag))
	must(t, s.patch("Deployment", "app", "metadata: {"+recordOf(imageLine("cluster", tag, bad))+"}"))
	s.apply(app(tag))
	s.wantImages(good)
}

// TestVerifyHasNoWayRound uses the shipped policy, whose optIn leaves most workloads unhandled.
func TestVerifyHasNoWayRound(t *testing.T) {
	s := ownInstallation(t, testcluster.Installation{Components: []string{"verify"}})
	s.startWebhook(shippedPolicy(t) + verifyField)
	good, bad := s.pushSigned("signed/a:1"), s.push("signed/a:2", 1)
	s.kubectl("", "create", "configmap", "owner")
	ownedBy := func(apiVersion, kind, name string) string {
		return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: '1', controller: true}]", apiVersion, kind, name)
	}
	ways := []string{"", marked, `labels: {berth.fn/enabled: "false"}`, `annotations: {berth.fn/enabled: "false"}`,
		ownedBy("v1", "ConfigMap", "owner"), ownedBy("apps/v1", "ReplicaSet", "app")}
	wantAllRefused := func(why string) {
		t.Helper()
		for _, metadata := range ways {
			for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Pod"} {
				wantText(t, fmt.Sprint(s.create(manifest{kind: kind, name: "bad", images: []string{bad}, metadata: metadata})), why)
			}
		}
		for _, pod := range []string{"initContainers: [{name: first, image: %q}]", "volumes: [{name: data, image: {reference: %q}}]"} {
			err := s.create(manifest{kind: "Pod", name: "bad", images: []string{good}, pod: fmt.Sprintf(pod, bad)})
			wantText(t, fmt.Sprint(err), why)
		}
		pod := "pod/" + s.awaitPod("app").Name
		for _, args := range [][]string{
			{"debug", pod, "--profile=general", "--image", bad},
			{"debug", pod, "--profile=general", "--image", bad, "--copy-to=copy"},
			{"set", "image", pod, "c0=" + bad},
			{"set", "image", "replicaset/" + s.list("ReplicaSet")[0].Name, "c0=" + bad},
			{"set", "image", "deployment/app", "c0=" + bad},
		} {
			wantText(t, s.try("", args...).Stderr, why)
		}
	}
	s.apply(manifest{images: []string{s.image("signed/a:1")}, metadata: marked})
	wantAllRefused("Unverified")

	t.Log("A signed image gets in by its digest. Its tag alone could move after the check.")
	s.wantDenied(manifest{name: "unmarked", images: []string{s.image("signed/a:1")}}, "Unverified", "write its digest", "berth.fn/enabled")
	must(t, s.create(manifest{name: "unmarked", images: []string{good, "unmatched"}}))
	s.kubectl("", "debug", s.awaitPod("app").Name, "--profile=general", "--image", good)
	onNode := s.addNode()
	must(t, s.create(manifest{kind: "StatefulSet", name: "set", images: []string{good}, spec: "replicas: 0"}))
	must(t, s.create(manifest{kind: "DaemonSet", name: "agent", images: []string{good}, pod: onNode}))
	must(t, s.create(manifest{kind: "CronJob", name: "cron", images: []string{good}}))
	agent := s.awaitPod("agent")

	t.Log("While berth is down nothing gets in, but Kubernetes still makes the pods of what has.")
	webhook.Kill()
	wantAllRefused("failed calling webhook")
	must(t, s.patch("CronJob", "cron", `spec: {schedule: "* * * * *"}`))
	s.kubectl("", "scale", "statefulset/set", "--replicas=1")
	s.kubectl("", "delete", "pod", agent.Name)
	old := s.awaitPod("app")
	s.kubectl("", "rollout", "restart", "deployment/app")
	await(t, "a pod of a new ReplicaSet", func() bool {
		return slices.ContainsFunc(s.list("Pod"), func(pod workload) bool {
			return pod.Labels["app"] == "app" && pod.GenerateName != old.GenerateName
		})
	})
	for _, name := range []string{"set", "agent", "cron"} {
		want(t, "the image of a pod of "+name, s.awaitPod(name).images(), good)
	}
}

func TestVerifyRefusesToStartWithoutItsWebhook(t *testing.T) {
	s := ownInstallation(t, testcluster.Installation{})
	verifying := shippedPolicy(t) + verifyField
	wantText(t, refusedStart(t, verifying), "add deploy/verify to the `components` of your kustomization.yaml")
	for remedy, patch := range map[string]string{
		"set its failurePolicy to Fail":              "{op: replace, path: /webhooks/2/failurePolicy, value: Ignore}",
		"set its reinvocationPolicy":                 "{op: remove, path: /webhooks/2/reinvocationPolicy}",
		"remove its objectSelector":                  "{op: add, path: /webhooks/2/objectSelector, value: {matchLabels: {a: b}}}",
		"remove or restore its matchCondition":       "{op: add, path: /webhooks/2/matchConditions/-, value: {name: own, expression: 'false'}}",
		"cover CREATE and UPDATE of cronjobs":        "{op: remove, path: /webhooks/2/rules/1}",
		"cover UPDATE of pods/ephemeralcontainers":   "{op: remove, path: /webhooks/2/rules/2/resources/1}",
		"verify.berth.fn cover different namespaces": "{op: add, path: /webhooks/2/namespaceSelector/matchExpressions/0/values/-, value: shop}",
	} {
		must(t, cluster.Apply(testcluster.Installation{Components: []string{"verify"}, WebhookPatch: "- " + patch}))
		wantText(t, refusedStart(t, verifying), remedy)
	}

	t.Log("If verify arrives while the controller runs, it does what it can and says what is missing.")
	must(t, cluster.Apply(testcluster.Installation{}))
	config := s.startWebhook(shippedPolicy(t))
	bad := manifest{name: "bad", images: []string{s.push("signed/a:1", 1)}, metadata: marked}
	must(t, os.Rename(write(t, t.TempDir(), "next.yaml", verifying), config))
	awaitMetric(t, webhook, "berth_policy_valid 0")
	s.wantDenied(bad, "Unverified")
	wantText(t, s.apply(app("unmatched")).Stderr, "Warning: berth-controller: the policy has verify", "deploy/verify")
	wantText(t, webhook.Log(), "deploy/verify")

	t.Log("The component then needs no restart.")
	must(t, cluster.Apply(testcluster.Installation{Components: []string{"verify"}}))
	awaitMetric(t, webhook, "berth_policy_valid 1")
	bad.metadata = ""
	await(t, "an unmarked workload to be verified", func() bool { return strings.Contains(fmt.Sprint(s.dryRun(bad)), "Unverified") })
}

// TestWhatIsOlderThanVerify has workloads whose signatures the webhook has never seen.
func TestWhatIsOlderThanVerify(t *testing.T) {
	s := ownInstallation(t, testcluster.Installation{Components: []string{"verify"}})
	s.startWebhook(shippedPolicy(t))
	running, other := s.pushSigned("signed/a:1"), s.pushSigned("signed/a:2")
	s.push("signed/a:3", 1)
	signed := manifest{images: []string{s.image("signed/a:1")}, metadata: marked}
	unsigned := manifest{name: "unsigned", images: []string{s.image("signed/a:3")}, metadata: marked}
	s.apply(signed)
	s.apply(unsigned)
	must(t, s.create(manifest{kind: "Pod", name: "old", images: unsigned.images}))
	webhook.Kill()
	s.startWebhook(shippedPolicy(t) + verifyField)

	t.Log("An old object does not vouch for its digest, but it can still be looked after.")
	s.wantDenied(unsigned, "Unverified")
	s.kubectl("", "scale", "deployment/unsigned", "--replicas=2")
	must(t, s.patch("Pod", "old", "spec: {activeDeadlineSeconds: 600}"))

	t.Log("While the registry is down, only what is deployed can be deployed again.")
	s.registry.Close()
	signed.container = "env: [{name: MODE, value: new}]"
	wantText(t, s.apply(signed).Stderr, "Warning: Unreachable", "was not verified again")
	s.wantImages(running)
	wantText(t, fmt.Sprint(s.create(manifest{name: "new", images: []string{other}})), "Unverified")
}
