package controller

import (
	"encoding/json"
	"slices"
	"time"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// rolloutNote says that the schedule has given a workload new builds, and that the workload has not
// yet proved ready on them. It is stored in the workload's annotation berth.fn/rollout, so that a
// new leader does not try a bad build a second time:
//
//	{"builds":["docker.io/library/app:1@sha256:HEX"],"since":"2026-01-02T03:04:05Z","failed":true}
type rolloutNote struct {
	Builds []admit.Build `json:"builds"`
	Since  time.Time     `json:"since"`
	Failed bool          `json:"failed,omitempty"`
}

// rolloutNoteOf returns a workload's note, or nil if the annotation is missing or malformed. running
// are the builds that the workload is pinned to now. Any others are left out of the result.
func rolloutNoteOf(workload *resource.Resource, running []admit.Build) *rolloutNote {
	var note rolloutNote
	if err := json.Unmarshal([]byte(workload.Annotations.Get(admit.RolloutAnnotation)), &note); err != nil {
		return nil
	}
	note.Builds = slices.DeleteFunc(note.Builds, func(build admit.Build) bool { return !slices.Contains(running, build) })
	return &note
}

// annotation returns the note as an annotation's value in a JSON merge patch. If n is nil it returns
// nil, which removes the annotation.
func (n *rolloutNote) annotation() *string {
	if n == nil {
		return nil
	}
	text, _ := json.Marshal(n) // Strings always marshal, and so does a time from the clock or from JSON.
	return new(string(text))
}
