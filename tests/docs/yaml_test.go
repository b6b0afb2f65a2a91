package docs_test

import (
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testregistry"
)

var elidedCertificate = regexp.MustCompile(`( *)-----BEGIN CERTIFICATE-----\n *\.\.\.\n *-----END CERTIFICATE-----\n`)

// parent is the policy that those in the manual extend.
const parent = "{apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: platform}}"

// TestYAMLIsValid has berth read each policy, piece of a policy and lock. Other
// programs' YAML only has to parse.
func TestYAMLIsValid(t *testing.T) {
	ca := harness.Registry(t, testregistry.Options{TLS: true}).CA()
	for _, b := range blocks(t, "yaml") {
		t.Run(b.page, func(t *testing.T) {
			text := elidedCertificate.ReplaceAllStringFunc(b.text, func(s string) string {
				return indent(ca, elidedCertificate.FindStringSubmatch(s)[1])
			})
			if strings.HasPrefix(text, "spec:") {
				text = "apiVersion: berth.fn/v1\nkind: WorkloadPolicy\nmetadata: {name: platform}\n" + text
			}
			doc, err := yaml.Parse(text)
			if err != nil {
				t.Fatalf("%v\n%s", err, text)
			}
			list := "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n"
			switch doc.GetKind() {
			case "WorkloadPolicy":
				list += "items: [" + parent + "]\nfunctionConfig:\n" + indent(text, "  ")
			case "ImageLock":
				list += "functionConfig: {apiVersion: berth.fn/v1, kind: WorkloadPolicy, metadata: {name: platform}}\nitems:\n-\n" + indent(text, "  ")
			default:
				return
			}
			// With no workloads, the only thing to report is that nothing matches.
			for line := range strings.Lines(harness.Command{Stdin: list}.Try(t, "berth").Stderr) {
				if !strings.Contains(line, " NoMatch: ") {
					t.Errorf("%s\n%s", line, text)
				}
			}
		})
	}
}

func indent(text, margin string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(margin + line)
	}
	return b.String()
}
