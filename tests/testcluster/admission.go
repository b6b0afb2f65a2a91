package testcluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Kubectl runs that program as the administrator, and returns what it prints on each stream.
func (c *Cluster) Kubectl(stdin string, args ...string) (stdout, stderr string, err error) {
	var out, messages bytes.Buffer
	cmd := exec.Command("kubectl", append([]string{"--kubeconfig", c.Kubeconfig, "--cache-dir", c.dir}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &messages
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, &messages)
	}
	return out.String(), messages.String(), err
}

// Admit returns a Pod as the API server would store it, and stores nothing.
func (c *Cluster) Admit(namespace string, pod corev1.Pod) (corev1.Pod, error) {
	var admitted corev1.Pod
	body, err := json.Marshal(pod)
	if err == nil {
		err = c.Call(http.MethodPost, "/api/v1/namespaces/"+namespace+"/pods?dryRun=All", body, &admitted)
	}
	return admitted, err
}

// PodWith returns one that has a container for each image.
func PodWith(images ...string) corev1.Pod {
	var pod corev1.Pod
	pod.Name = "any"
	for i, image := range images {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: fmt.Sprint("c", i), Image: image})
	}
	return pod
}

// ApplyPolicy applies the text of an admission policy as Flux and Argo CD do. It returns once the API
// server turns an image into another.
func (c *Cluster) ApplyPolicy(text, image, pinned string) error {
	if _, _, err := c.Kubectl(text, "apply", "--server-side", "-f", "-"); err != nil {
		return err
	}
	return Await(image+" to become "+pinned, func() bool {
		pod, err := c.Admit("default", PodWith(image))
		return err == nil && pod.Spec.Containers[0].Image == pinned
	})
}

// PodView is the part of a pod spec that berth edits.
type PodView struct {
	// Images has the name, the image and the pull policy of each container and image volume.
	Images       []string
	Tolerations  []corev1.Toleration
	NodeSelector map[string]string
	PullSecrets  []corev1.LocalObjectReference
}

// ViewOf returns that of a pod spec.
func ViewOf(spec corev1.PodSpec) PodView {
	view := PodView{Tolerations: spec.Tolerations, NodeSelector: spec.NodeSelector, PullSecrets: spec.ImagePullSecrets}
	for _, c := range append(spec.InitContainers, spec.Containers...) {
		view.Images = append(view.Images, fmt.Sprint(c.Name, " ", c.Image, " ", c.ImagePullPolicy))
	}
	for _, volume := range spec.Volumes {
		if volume.Image != nil {
			view.Images = append(view.Images, fmt.Sprint(volume.Name, " ", volume.Image.Reference, " ", volume.Image.PullPolicy))
		}
	}
	return view
}
