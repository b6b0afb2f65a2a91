package cli

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
)

func newList() *cobra.Command {
	var format string
	var images []string
	cmd := &cobra.Command{
		Use:   "list [PATH...]",
		Short: "List the images, and whether each is deployed pinned",
		Long: `List each image with its resource, container, pull policy, tolerations and the
components that matched, and each place where berth cannot see an image. Their
status is pinned, unpinned, unseen or excused, as the files stand. With -R, or
for a compiled kustomization, so are the images and settings. Otherwise those
are as render would leave them. Nothing is written.

  -o table   for people; digests are cut short
  -o json    everything, in full
  -o images  each distinct image on a line, as render would leave it
  -o mirror  a source and a destination for each image that pullFrom renames` + pathsHelp,
		Example: `  berth list -R --image 'ghcr.io/acme/*'
  berth list overlays/prod
  berth list -o mirror overlays/prod | xargs -n 2 crane copy`,
	}
	formats := []string{"table", "json", "images", "mirror"}
	choiceVar(cmd, &format, "output", "o", "one of "+strings.Join(formats, ", "), formats...)
	cmd.Flags().StringArrayVar(&images, "image", nil, "list only the images that match `PATTERN`; may be repeated")
	in := newInvocation(cmd).withRecursiveFlag()
	return in.runs(func(ctx context.Context) (outcome, error) {
		patterns, err := parseImageFlags(images)
		if err != nil {
			return outcome{}, err
		}
		if err := in.checkPaths(); err != nil {
			return outcome{}, err
		}
		list := command.List
		if format == "images" || format == "mirror" {
			list = command.ListRendered
		}
		out := outcome{Report: list(ctx, in.options)}
		// A table helps to mend what failed, but a program would act on half a list.
		if !out.OK() && (format != "table" || out.Images == nil) {
			return out, nil
		}
		switch format {
		case "table":
			mustFit := out.IsRepository() || isTerminal(cmd.OutOrStdout())
			out.stdout = imageTable(matching(shown(out.Images), patterns), mustFit)
		case "json":
			text, err := imageJSON(matching(shown(out.Images), patterns))
			out.Fail(report.WriteFailed, err)
			out.stdout = text
		case "images":
			out.stdout = distinctLines(matching(out.Images, patterns), func(i engine.Image) string { return i.Image })
		case "mirror":
			out.stdout = distinctLines(matching(out.Images, patterns), func(i engine.Image) string { return strings.TrimSpace(i.Source + " " + i.Mirror) })
		}
		return out, nil
	})
}

// matching returns the images that one of the patterns matches, as their authors wrote them or as they
// are listed. Without a pattern it returns all.
func matching(images []engine.Image, patterns []imageref.Pattern) []engine.Image {
	if patterns == nil {
		return images
	}
	var found []engine.Image
	for _, image := range images {
		matches := func(p imageref.Pattern) bool {
			return p.Matches(imageref.Split(image.Image)) || p.Matches(imageref.Split(image.Authored))
		}
		if image.Image != "" && slices.ContainsFunc(patterns, matches) {
			found = append(found, image)
		}
	}
	return found
}

// shown returns the images without the values that come from a Secret. It is not used for -o images
// and -o mirror, since a program has to pull or copy each of those references.
func shown(images []engine.Image) []engine.Image {
	hidden := make([]engine.Image, len(images))
	for i, image := range images {
		hidden[i] = image.Shown()
		if image.Image == "" && (hidden[i].Container != image.Container || hidden[i].Part != image.Part) {
			hidden[i].Container, hidden[i].Part = "", ""
		}
	}
	return hidden
}

// listed is an element of the output of -o json.
type listed struct {
	Unit        string   `json:"unit,omitempty"`
	APIVersion  string   `json:"apiVersion"`
	Kind        string   `json:"kind"`
	Namespace   string   `json:"namespace,omitempty"`
	Name        string   `json:"name"`
	File        string   `json:"file,omitempty"`
	HelmRelease string   `json:"helmRelease,omitempty"`
	Application string   `json:"application,omitempty"`
	Field       string   `json:"field"`
	Part        string   `json:"part,omitempty"`
	Container   string   `json:"container,omitempty"`
	Image       string   `json:"image"`
	FoundBy     string   `json:"foundBy,omitempty"`
	PullPolicy  string   `json:"pullPolicy,omitempty"`
	Tolerations []string `json:"tolerations,omitempty"`
	Components  []string `json:"components,omitempty"`

	Status   engine.Status   `json:"status"`
	PinnedBy engine.PinnedBy `json:"pinnedBy,omitempty"`
	// Cause is that of the result which says why there is no pin, or why berth cannot see the image.
	Cause     string `json:"cause,omitempty"`
	ExcusedBy string `json:"excusedBy,omitempty"`
	Note      string `json:"note,omitempty"`
	// NotSeen is the reason of the result about a place that has no image to show.
	NotSeen report.Reason `json:"notSeen,omitempty"`
}

func newListed(i engine.Image) listed {
	r := i.Resource
	entry := listed{
		Unit: i.Unit, APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, File: r.File,
		Field: i.Field, Part: i.Part, Container: i.Container, Image: i.Image,
		Status: i.Status(), PinnedBy: i.PinnedBy, Cause: i.Why.Name, ExcusedBy: i.Excuse.Rule, Note: i.Excuse.Note,
		PullPolicy: i.PullPolicy, Tolerations: i.Tolerations, Components: i.Components,
	}
	if r.IsOfChart() {
		entry.HelmRelease = path.Join(r.Release.Namespace, r.Release.Name)
	}
	if r.Release != nil && r.Release.Kind == "Application" {
		entry.Application = path.Join(r.Release.Namespace, r.Release.Name)
	}
	if i.Image == "" {
		entry.NotSeen = i.Why.Reason
	} else {
		entry.FoundBy = i.FoundBy.String()
	}
	return entry
}

func imageJSON(images []engine.Image) (string, error) {
	list := make([]listed, len(images))
	for i, image := range images {
		list[i] = newListed(image)
	}
	data, err := json.MarshalIndent(list, "", "  ")
	return report.PrintableJSON(string(data)) + "\n", err
}

func distinctLines(images []engine.Image, line func(engine.Image) string) string {
	var lines []string
	for _, image := range images {
		if text := line(image); text != "" {
			lines = append(lines, text+"\n")
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "")
}
