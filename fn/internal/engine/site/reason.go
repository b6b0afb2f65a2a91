package site

import (
	"strings"

	"berth.fn/berth/fn/internal/problem"
)

// These are the reasons why berth withholds an edit, which it then reports in a warning. Some speak
// of a part: a piece of a custom resource that has settings of its own, such as the Thanos sidecar
// of a Prometheus. "Inferred" means that berth knows the field only from the kind's CRD.
var (
	// Encrypted is the reason why nothing is written to what sops has encrypted.
	Encrypted = problem.Errorf("it is encrypted with sops, whose MAC any edit would break").
			Fix("run berth on the decrypted text, or keep the secrets in a file of their own")
	// errImagelessTemplate is the reason why a pod spec without an image gets no settings, in a kind
	// that is not in the catalog. The operator then merges the spec into a template of its own.
	errImagelessTemplate = problem.Errorf("no container names an image, so a new list could replace the entries of the operator's own template").
				Fix("if that is safe, describe the field as a part in the policy's kinds")
	// errMayInherit is the reason why an inferred part gets no list of its own. For example, an
	// operator may give a sidecar the tolerations of its resource, but only while the sidecar has none.
	errMayInherit = problem.Errorf("the part may inherit this from its resource, and a field of its own would replace that").
			Fix("give it a list in the manifest, or correct what `berth kinds` prints and put it into the policy")
	// errReplacesBuiltIn is the reason why berth starts no list of tolerations where it cannot keep
	// the operator's own.
	errReplacesBuiltIn = problem.Errorf("a new list would replace the tolerations that the operator gives these pods").
				Fix("write a list in the manifest, and berth adds to it")
	// errSwitchedOff is the reason why a part with enabled: false gets no pull policy. The remedy
	// means one of the policy's components.
	errSwitchedOff = problem.Errorf("the part is switched off").
			Fix("enable it, or leave it out of the component")
	// errMayBeBuilt is the reason why an inferred image with a field "build" beside it is not pinned.
	errMayBeBuilt = problem.Errorf("the build beside it may push to it").
			Fix("describe the field in the policy if it is only pulled, or else leave it out with pin: false")
	// errImageID is the reason why an image that is only sha256:… is not pinned.
	errImageID = problem.Errorf("it is the ID of an image on the node, and names no repository").
			Fix("write the image's name to pin it")
	// errOverwrittenByTrigger is the reason why an image that OpenShift sets is not pinned.
	errOverwrittenByTrigger = problem.Errorf("a trigger in the annotation " + triggersAnnotation + " overwrites this image").
				Fix("remove the trigger to pin it")
)

// These reasons have no subject, because search.addImplicit puts the image before them, as in:
// "nginx:1.27" is split into repository and tag.
var (
	errSplitImage = problem.Errorf("is split into repository and tag, so no field can take its pin").
			Fix("add the digest by hand, if whatever joins them allows it")
	errUntaggedInAnnotation = problem.Errorf("has no tag, so whatever reads this annotation may add its own").
				Fix("write one here if it takes a whole reference, and then cover it with the entry that berth offers")
)

// readReason reads the text of a field such as "why" in the catalog or the policy. People write
// "cause: remedy" there, or only a cause. It returns nil if the text is empty.
func readReason(text string) *problem.Error {
	if text == "" {
		return nil
	}
	cause, remedy, _ := strings.Cut(text, ": ")
	// A single word after the colon is no remedy but the end of some YAML, as in "use pin: false".
	if !strings.Contains(remedy, " ") {
		return problem.Errorf("%s", problem.Words(text))
	}
	return problem.Errorf("%s", problem.Words(cause)).Fix("%s", problem.Words(remedy))
}
