package testcluster

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	"berth.fn/berth/tests/harness"
)

// The names in deploy/.
const (
	Namespace   = "berth-system"
	Name        = "berth-controller"
	WebhookPath = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/" + Name
)

// Installation is a kustomization that builds on deploy/.
type Installation struct {
	// Components are folders in deploy/.
	Components []string
	// WebhookPatch holds the operations of a JSON patch, as the entries of a YAML list.
	WebhookPatch string
	// Replace, unless it is empty, is a folder whose files take the place of those in deploy/.
	Replace string
}

// overlay is what every test changes in deploy/. With no kubelet and no pod network,
// the Service has to lead to a process on this machine.
const overlay = `resources: [deploy]
components: [%s]
patches:
- target: {kind: Service}
  patch: |
    - {op: replace, path: /spec, value: {type: ExternalName, externalName: localhost}}
- target: {kind: MutatingWebhookConfiguration}
  patch: %q
`

// Controller is a berth-controller with the rights of its service account.
type Controller struct {
	*Process
	URL string
	// Client trusts the caBundle of the webhook, as the API server does.
	Client *http.Client
}

// Apply runs `kubectl apply` with the given flags on an installation.
func (c *Cluster) Apply(in Installation, flags ...string) error {
	dir, err := os.MkdirTemp(c.dir, "install")
	if err != nil {
		return err
	}
	deploy := filepath.Join(dir, "deploy")
	err = os.CopyFS(deploy, os.DirFS(filepath.Join(harness.Root(), "deploy")))
	if err == nil && in.Replace != "" {
		err = exec.Command("cp", "-R", in.Replace+"/.", deploy).Run()
	}
	if err != nil {
		return err
	}
	var components, patch string
	for _, component := range in.Components {
		components += "deploy/" + component + ", "
	}
	for i := range 2 + len(in.Components) { // Each component adds a webhook.
		patch += fmt.Sprintf("- {op: add, path: /webhooks/%d/clientConfig/service/port, value: %s}\n", i, c.webhookPort)
	}
	err = os.WriteFile(filepath.Join(dir, "kustomization.yaml"), fmt.Appendf(nil, overlay, components, patch+in.WebhookPatch), 0o600)
	if err != nil {
		return err
	}
	// The API server warns of a pod template that breaks its namespace's security standard.
	args := []string{"--kubeconfig", c.Kubeconfig, "--cache-dir", c.dir, "apply", "--warnings-as-errors", "--kustomize", dir}
	out, err := exec.Command("kubectl", append(args, flags...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("applying deploy/: %w\n%s", err, out)
	}
	return nil
}

// StartController starts the controller that the API server calls, after Apply.
// program is the path of a built berth-controller.
func (c *Cluster) StartController(program string, flags ...string) (*Controller, error) {
	return c.startController(c.webhookPort, program, flags)
}

// StartReplica starts a further controller after Apply. The API server does
// not call it.
func (c *Cluster) StartReplica(program string, flags ...string) (*Controller, error) {
	ports, err := FreePorts(1)
	if err != nil {
		return nil, err
	}
	return c.startController(ports[0], program, flags)
}

func (c *Cluster) startController(port, program string, flags []string) (*Controller, error) {
	kubeconfig, err := c.KubeconfigOf(Namespace, Name)
	if err != nil {
		return nil, err
	}
	address := "127.0.0.1:" + port
	process, err := c.Run(program, append([]string{"--kubeconfig", kubeconfig, "--listen", address}, flags...)...)
	if err != nil {
		return nil, err
	}
	controller := &Controller{Process: process, URL: "https://" + address}
	return controller, process.Await("the controller to be ready", func() bool {
		controller.Client = Client(c.CABundle(), Name+"."+Namespace+".svc")
		_, err := controller.Get("/readyz")
		return err == nil
	})
}

// Webhook is how the API server calls one of the webhooks.
type Webhook struct {
	Name         string
	ClientConfig struct {
		CABundle []byte
		Service  struct{ Path string }
	}
}

// Webhooks returns those that are installed, or else one that is empty.
func (c *Cluster) Webhooks() []Webhook {
	var config struct{ Webhooks []Webhook }
	if c.Get(WebhookPath, &config) != nil {
		return make([]Webhook, 1)
	}
	return config.Webhooks
}

// CABundle returns the certificates that the API server trusts for the webhook.
func (c *Cluster) CABundle() []byte { return c.Webhooks()[0].ClientConfig.CABundle }

// MutatePath returns the secret path of the first webhook. It changes when a controller
// starts, and five minutes later.
func (c *Cluster) MutatePath() string { return c.Webhooks()[0].ClientConfig.Service.Path }

// Get reads a probe or the metrics.
func (c *Controller) Get(path string) (string, error) {
	response, err := c.Client.Get(c.URL + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}
