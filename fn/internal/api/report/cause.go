package report

import "slices"

// Cause is one of the ways in which a reason comes about. Its name is printed as tags.cause. Users
// filter and ignore by it, so a released name keeps its meaning.
type Cause struct {
	Reason Reason
	Name   string
	// Meaning is one sentence, for the manual.
	Meaning string
}

// Tags is what a result is filed under: a Cause, or a Reason that has no finer ones.
type Tags interface{ AsCause() Cause }

// AsCause returns the cause itself.
func (c Cause) AsCause() Cause { return c }

// AsCause returns the cause that has the reason's own name.
func (r Reason) AsCause() Cause { return Cause{Reason: r, Name: string(r), Meaning: meanings[r]} }

// causes holds those that newCause has made.
var causes []Cause

func newCause(reason Reason, name, meaning string) Cause {
	cause := Cause{Reason: reason, Name: name, Meaning: meaning}
	causes = append(causes, cause)
	return cause
}

// Causes returns every cause that is finer than its reason.
func Causes() []Cause { return slices.Clone(causes) }

// CauseNamed returns the cause among Causes that has a name.
func CauseNamed(name string) (Cause, bool) {
	i := slices.IndexFunc(causes, func(c Cause) bool { return c.Name == name })
	if i < 0 {
		return Cause{}, false
	}
	return causes[i], true
}

// Is reports whether a result has a cause.
func (r Result) Is(cause Cause) bool { return r.Reason == cause.Reason && r.CauseTag == cause.Name }

// tags returns the result's cause, without its meaning.
func (r Result) tags() Cause { return Cause{Reason: r.Reason, Name: r.CauseTag} }

// AsCause returns the result's cause.
func (r Result) AsCause() Cause {
	if cause, isFiner := CauseNamed(r.CauseTag); isFiner {
		return cause
	}
	return r.Reason.AsCause()
}

// hasFinerCause reports whether the result's cause says more than its reason.
func (r Result) hasFinerCause() bool { return r.CauseTag != "" && r.CauseTag != string(r.Reason) }
