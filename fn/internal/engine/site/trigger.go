package site

import (
	"regexp"
	"slices"
	"strconv"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// triggersAnnotation has OpenShift overwrite the image of a container in any workload. Its value
// is a list in JSON:
//
//	[{"from": {"kind": "ImageStreamTag", "name": "web:1.0"},
//	  "fieldPath": "spec.template.spec.containers[?(@.name==\"web\")].image"}]
const triggersAnnotation = "image.openshift.io/triggers"

var (
	// triggerContainer matches the container in a trigger's fieldPath, such as containers[0] or
	// initContainers[?(@.name=="web")]. Its groups are the list, the position and the name.
	triggerContainer = regexp.MustCompile(`\b(containers|initContainers)\[(?:([0-9]+)|\?\(@\.name *==? *["']([^"']*)["']\))\]`)
	// imageID matches the name that a node's runtime gives an image: sha256: and 64 digits.
	imageID = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
)

// withholdResolvedInCluster withholds the images whose text does not say what a registry should
// be asked for, because the cluster puts something else in its place.
func (s *search) withholdResolvedInCluster() {
	for _, image := range s.Images {
		if image.isWithheld() {
			continue
		}
		if imageID.MatchString(image.Text) {
			image.Withheld = errImageID
		} else if image.Container != nil && hasTrigger(image.Container) {
			image.Withheld = errOverwrittenByTrigger
		}
	}
}

// hasTrigger reports whether an OpenShift trigger overwrites a container's image.
func hasTrigger(c *Container) bool {
	annotation := annotationOf(enclosingResource(c.At).Node, triggersAnnotation)
	if annotation == nil {
		return false
	}
	docs, _ := yamledit.ParseEmbedded(annotation.Text()) // OpenShift too ignores triggers that it cannot read.
	if len(docs) == 0 {
		return false
	}
	for _, trigger := range docs[0].Items() {
		if leadsToContainer(trigger.Get("fieldPath").Text(), c) {
			return true
		}
	}
	return false
}

// leadsToContainer reports whether a trigger's fieldPath names a container.
func leadsToContainer(fieldPath string, c *Container) bool {
	match := triggerContainer.FindStringSubmatch(fieldPath)
	if match == nil {
		return false
	}
	list := match[1]
	position, name := match[2], match[3] // One of them is empty.
	if list != c.At.Field() {
		return false
	}
	index, err := strconv.Atoi(position)
	if err != nil { // There is no position, so the container is given by name.
		return name == c.Name
	}
	return index == slices.IndexFunc(c.At.Parent().Items(), c.At.Equal)
}

// annotationOf returns an annotation of a resource or a pod template, or nil.
func annotationOf(n *yamledit.Node, name string) *yamledit.Node {
	return n.Get("metadata").Get("annotations").Get(name)
}
