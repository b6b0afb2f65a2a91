// Package audit holds the Pods of a cluster against what a repository has decided for them.
package audit

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/deliver/admission"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Status says how a running image stands to the repository.
type Status string

// The statuses.
const (
	// Current has the digest that the repository gives it.
	Current Status = "current"
	// Excused needs no digest under the policy.
	Excused Status = "excused"
	// Behind has another digest, or is another image than its workload has now.
	Behind Status = "behind"
	// Unknown is nowhere in the repository.
	Unknown Status = "unknown"
	// Unpinned runs without the digest that the policy wants.
	Unpinned Status = "unpinned"
)

// Statuses has them all, from the best to the worst.
var Statuses = []Status{Current, Excused, Behind, Unknown, Unpinned}

// Passes reports whether there is nothing to do.
func (s Status) Passes() bool { return s == Current || s == Excused }

// Workload is what owns some Pods, or a Pod that nothing owns.
type Workload struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	// Status is the worst of those of the images.
	Status Status   `json:"status"`
	Images []*Image `json:"images"`

	// keys are those under which the repository may know it.
	keys []string
	// labels and annotations are those of its first Pod.
	labels, annotations map[string]string
	byReference         map[containerImage]*Image
}

type containerImage struct{ container, image string }

// Image is one that some Pods of a workload run in one container.
type Image struct {
	Container string `json:"container"`
	Image     string `json:"image"`
	Pods      int    `json:"pods"`
	Status    Status `json:"status"`
	// Entry is what to add to spec.admission.images, for an image that is unknown.
	Entry string `json:"entry,omitempty"`

	// isPreloaded says that the node must have the image under this very name.
	isPreloaded bool
}

// Read returns the workloads of the Pods in what kubectl has printed, sorted. It leaves out the Pods that
// have ended.
func Read(input io.Reader) ([]Workload, error) {
	byKey := map[string]*Workload{}
	err := readPods(input, func(p *pod) {
		if p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed" {
			return
		}
		w := workloadOf(p)
		byKey[w.keys[0]] = cmp.Or(byKey[w.keys[0]], w)
		byKey[w.keys[0]].add(p)
	})
	var workloads []Workload
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		workloads = append(workloads, *byKey[key])
	}
	return workloads, err
}

// scheduled matches the end that a CronJob gives the name of a Job, which is the minutes since 1970.
var scheduled = memo.Regexp(`-(2[89]|[3-9][0-9])[0-9]{6}$`)

// workloadOf goes by the same signs as the admission policy.
func workloadOf(p *pod) *Workload {
	meta := p.Metadata
	w := &Workload{Namespace: cmp.Or(meta.Namespace, resource.DefaultNamespace), labels: meta.Labels, annotations: meta.Annotations}
	ownedBy := func(kind, name string) {
		w.Kind, w.Name = kind, name
		w.keys = slices.Insert(w.keys, 0, w.Namespace+"/"+kind+"/"+name)
	}
	// The owner of a mirror Pod is its Node.
	if len(meta.OwnerReferences) == 0 || w.isMirror() {
		ownedBy("Pod", meta.Name)
		return w
	}
	owner := meta.OwnerReferences[0]
	ownedBy(owner.Kind, owner.Name)
	if name := scheduled().ReplaceAllString(owner.Name, ""); owner.Kind == "Job" && name != owner.Name {
		ownedBy("CronJob", name)
	}
	for kind, label := range map[string]string{"Deployment": "pod-template-hash", "Rollout": "rollouts-pod-template-hash"} {
		if name, ok := strings.CutSuffix(owner.Name, "-"+meta.Labels[label]); ok && meta.Labels[label] != "" {
			ownedBy(kind, name)
		}
	}
	return w
}

// isMirror reports whether a node runs the Pod from a file of its own, which no admission policy reaches.
func (w *Workload) isMirror() bool {
	_, ok := w.annotations["kubernetes.io/config.mirror"]
	return ok
}

func (w *Workload) add(p *pod) {
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		w.count(containerImage{c.Name, c.Image}, c.ImagePullPolicy)
	}
	for _, volume := range p.Spec.Volumes {
		if volume.Image != nil {
			w.count(containerImage{admission.VolumeSlot(volume.Name), volume.Image.Reference}, volume.Image.PullPolicy)
		}
	}
}

func (w *Workload) count(running containerImage, pullPolicy string) {
	if w.byReference == nil {
		w.byReference = map[containerImage]*Image{}
	}
	if w.byReference[running] == nil {
		w.byReference[running] = &Image{Container: running.container, Image: running.image, isPreloaded: pullPolicy == "Never"}
		w.Images = append(w.Images, w.byReference[running])
	}
	w.byReference[running].Pods++
}
