// Package explain says in whole sentences what becomes of an image or a resource, and why. This file
// picks what concerns the subject, and sentences.go words it.
package explain

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Unit is all that is known of what gets deployed by itself.
type Unit struct {
	// Folder is empty for the paths of a command that works on no repository.
	Folder    string
	Deployers []*resource.Resource
	// IsBuilt says that kustomize builds the resources.
	IsBuilt bool
	// IsPiped says that the resources come on standard input.
	IsPiped bool
	Policy  *config.WorkloadPolicy
	// Admission is the file of the policy's admission policy, if it has one.
	Admission string

	Resources []*resource.Resource
	Images    []engine.Image
	Edits     []engine.Edit
	// Results include those that the policy excuses.
	Results report.Results

	// WithFile returns a resource with the file that it comes from, if that can be told.
	WithFile func(*resource.Resource) *resource.Resource
	// WhereTagIsSet returns the line that gives an image its tag, if its own field does not.
	WhereTagIsSet func(engine.Image) report.Position
}

// A topic is a resource in one unit, with as much of it as concerns the subject.
type topic struct {
	*Unit
	resource *resource.Resource
	// isWhole says that the subject is the resource, and not only some of its images.
	isWhole bool
	images  []engine.Image
	edits   []engine.Edit
	results report.Results
	// deploys are the units that the resource deploys.
	deploys []deployment
}

// deployment is the folder of a unit, with an object that deploys it.
type deployment struct {
	folder   string
	deployer *resource.Resource
}

// Text returns a paragraph for each resource that the subject is, or is in. It returns "" if there is none.
func Text(subject Subject, units []Unit) string {
	var paragraphs []string
	for i := range units {
		for _, t := range units[i].topics(subject) {
			if t.isOnlyOwnRelease() {
				continue
			}
			t.deploys = deployedBy(t.resource, units)
			paragraphs = append(paragraphs, t.text())
		}
	}
	return strings.Join(paragraphs, "\n")
}

func (u *Unit) topics(subject Subject) []*topic {
	var topics []*topic
	topicOf := func(r *resource.Resource) *topic {
		i := slices.IndexFunc(topics, func(t *topic) bool { return isSame(t.resource, r) })
		if i >= 0 {
			return topics[i]
		}
		t := &topic{Unit: u, resource: r, isWhole: subject.names(r)}
		topics = append(topics, t)
		return t
	}

	for _, r := range u.Resources {
		if subject.names(r) {
			topicOf(r)
		}
	}
	for _, deployer := range u.Deployers {
		// No unit lists what a set makes, so it is explained where it deploys.
		if deployer.Set != nil && subject.names(deployer) {
			topicOf(deployer)
		}
	}
	for _, image := range u.Images {
		if subject.isAbout(image) {
			t := topicOf(image.Resource)
			t.images = append(t.images, image)
		}
	}
	for _, result := range u.Results {
		r := resourceOf(result)
		if r != nil && (subject.names(r) || result.IsUnseen() && subject.isMentionedIn(result)) {
			topicOf(r)
		}
	}
	for _, t := range topics {
		t.gather(subject)
	}
	return topics
}

// gather adds the edits and the results that concern the topic.
func (t *topic) gather(subject Subject) {
	for _, e := range t.Edits {
		if !isSame(e.Resource, t.resource) {
			continue
		}
		isForImage := slices.ContainsFunc(t.images, func(image engine.Image) bool { return isFor(e, image) })
		// Clusters that build a resource alike each have the edit.
		isRepeated := slices.ContainsFunc(t.edits, func(other engine.Edit) bool { return other.SameField(e.Edit) && other.String() == e.String() })
		if (t.isWhole || isForImage) && !isRepeated {
			t.edits = append(t.edits, e)
		}
	}
	for _, result := range t.Results {
		r := resourceOf(result)
		isNote := result.Severity == report.Info && result.Reason != report.Skipped
		switch {
		case r == nil || isNote:
		case isSame(r, t.resource):
			if t.isWhole || t.isAboutImages(result) || subject.isMentionedIn(result) {
				t.results = append(t.results, result)
			}
		// What holds for a release holds for its chart. A release that is the subject has a topic of its own.
		case isSame(r, t.resource.Release) && !subject.names(r):
			t.results = append(t.results, result)
		}
	}
}

// isOnlyOwnRelease reports whether the topic is an Application in the unit of its own chart, with nothing
// to add to the paragraph from the unit that has its manifest.
func (t *topic) isOnlyOwnRelease() bool {
	isOwn := slices.ContainsFunc(t.Deployers, func(deployer *resource.Resource) bool { return deployer.Set == nil && isSame(deployer, t.resource) })
	return isOwn && t.isRelease() && t.isEmpty()
}

func (t *topic) isEmpty() bool { return t.images == nil && t.edits == nil && t.results == nil }

// isRelease reports whether some of the unit's images come from the chart of the topic's resource.
func (t *topic) isRelease() bool {
	return slices.ContainsFunc(t.Images, func(i engine.Image) bool { return isSame(i.Resource.Release, t.resource) })
}

// isFor reports whether an edit is that of an image, or is for its container or its pod.
func isFor(e engine.Edit, image engine.Image) bool {
	isOtherImage := e.Setting == config.Images && e.Word.Text != image.Authored
	return slices.Contains(e.Images, image.Field) && !isOtherImage
}

// isAboutImages reports whether a result about the topic's resource concerns one of the topic's images.
func (t *topic) isAboutImages(result report.Result) bool {
	return slices.ContainsFunc(t.images, func(image engine.Image) bool {
		isElsewhere := result.Container != "" && result.Container != image.Container || result.Part != "" && result.Part != image.Part
		return !isElsewhere && !result.IsUnseen()
	})
}

// resourceOf returns the resource that a result is about. That of a chart is placed at its release.
func resourceOf(result report.Result) *resource.Resource {
	if result.Embedded != nil && result.Embedded.Release != nil {
		return result.Embedded
	}
	return result.Resource
}

// isSame reports whether two resources are one, perhaps at different stages of a build. Either may be nil.
func isSame(a, b *resource.Resource) bool {
	if a == nil || b == nil {
		return false
	}
	if a.Kind == "" {
		return b.Kind == "" && a.File == b.File
	}
	sameRelease := a.Release == nil && b.Release == nil || isSame(a.Release, b.Release)
	return a.Kind == b.Kind && a.Name == b.Name && a.Namespace == b.Namespace && sameRelease
}

// deployedBy returns the units that a resource deploys, by itself or through what it makes.
func deployedBy(r *resource.Resource, units []Unit) []deployment {
	isIt := func(other *resource.Resource) bool { return isSame(other, r) && other.File == r.File }
	var found []deployment
	for _, u := range units {
		i := slices.IndexFunc(u.Deployers, func(deployer *resource.Resource) bool { return isIt(deployer) || isIt(deployer.Set) })
		if i >= 0 {
			found = append(found, deployment{folder: u.Folder, deployer: u.Deployers[i]})
		}
	}
	return found
}
