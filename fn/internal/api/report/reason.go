package report

// Reason is the stable name of a kind of result. Users filter and ignore by it,
// so a released name keeps its meaning. docs/reference/results.md explains each.
type Reason string

// The reasons.
const (
	InvalidConfig   Reason = "InvalidConfig"
	InvalidImage    Reason = "InvalidImage"
	InvalidResource Reason = "InvalidResource"
	InvalidLock     Reason = "InvalidLock"
	InvalidRecord   Reason = "InvalidRecord"
	InvalidResponse Reason = "InvalidResponse"
	NotFound        Reason = "NotFound"
	Unauthorized    Reason = "Unauthorized"
	RateLimited     Reason = "RateLimited"
	Unreachable     Reason = "Unreachable"
	NotLocked       Reason = "NotLocked"
	NoMatch         Reason = "NoMatch"
	OutOfDate       Reason = "OutOfDate"
	Unverified      Reason = "Unverified"
	Unsupported     Reason = "Unsupported"
	Uncovered       Reason = "Uncovered"
	ImplicitImage   Reason = "ImplicitImage"
	MutableTag      Reason = "MutableTag"
	InstallOnlyHook Reason = "InstallOnlyHook"
	Immutable       Reason = "Immutable"
	FloatingChart   Reason = "FloatingChart"
	Shadowed        Reason = "Shadowed"
	Conflict        Reason = "Conflict"
	DefaultReplaced Reason = "DefaultReplaced"
	LostEdit        Reason = "LostEdit"
	SlowBuild       Reason = "SlowBuild"
	WriteFailed     Reason = "WriteFailed"
	Skipped         Reason = "Skipped"
	Undone          Reason = "Undone"
	Updated         Reason = "Updated"
	Summary         Reason = "Summary"
)

// IsOutage reports whether a failure says nothing about the image or chart, because its
// registry was out of reach, so that a later run may succeed.
func (r Reason) IsOutage() bool { return r == Unreachable || r == RateLimited }

// Reasons lists every reason.
var Reasons = []Reason{
	InvalidConfig, InvalidImage, InvalidResource, InvalidLock, InvalidRecord, InvalidResponse,
	NotFound, Unauthorized, RateLimited, Unreachable, NotLocked, NoMatch, OutOfDate, Unverified,
	Unsupported, Uncovered, ImplicitImage, MutableTag, InstallOnlyHook, Immutable, FloatingChart,
	Shadowed, Conflict, DefaultReplaced, LostEdit, SlowBuild, WriteFailed, Skipped, Undone, Updated, Summary,
}

// meanings has a sentence for each reason, which SARIF shows as the title of its rule.
var meanings = map[Reason]string{
	InvalidConfig:   "The policy is wrong.",
	InvalidImage:    "An image reference is not one that Kubernetes accepts.",
	InvalidResource: "A manifest cannot be read or built.",
	InvalidLock:     "The lock cannot be used.",
	InvalidRecord:   "The record of berth's edits cannot be read.",
	InvalidResponse: "A registry's reply cannot be used.",
	NotFound:        "An image or a chart does not exist.",
	Unauthorized:    "A registry refused the credentials.",
	RateLimited:     "A registry limits the rate of requests.",
	Unreachable:     "A registry cannot be reached.",
	NotLocked:       "The lock is incomplete, or is not used.",
	NoMatch:         "An entry of the policy selects nothing.",
	OutOfDate:       "What is deployed is not what the policy asks for.",
	Unverified:      "An image lacks a signature that the policy demands.",
	Unsupported:     "An edit cannot be made here.",
	Uncovered:       "An image stands in a place that berth does not edit.",
	ImplicitImage:   "An image is deployed that berth cannot see.",
	MutableTag:      "The pods of a workload may run different builds of one tag.",
	InstallOnlyHook: "An upgrade does not deliver the edit of a Helm hook.",
	Immutable:       "A cluster refuses this edit once the resource exists.",
	FloatingChart:   "The cluster may render a chart differently.",
	SlowBuild:       "The generated file would make the build in the cluster slow.",
	Shadowed:        "An earlier toleration matches the same taint.",
	Conflict:        "The policy and the manifests disagree.",
	DefaultReplaced: "The policy's tolerations replace an operator's default.",
	LostEdit:        "An earlier edit is lost, or would be.",
	WriteFailed:     "A file cannot be written.",
	Skipped:         "berth passed over something that may be deployed.",
	Undone:          "An earlier edit was taken back.",
	Updated:         "A pin has moved.",
	Summary:         "These are the counts of a run.",
}
