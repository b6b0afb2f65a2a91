package record

import (
	"cmp"
	"slices"
	"strings"
)

// ChartPin is a digest in the post-renderer of a HelmRelease, with what it was looked up for. The
// resources of a chart have no record of their own, so the record of the HelmRelease lists their
// pins, under the line for the post-renderer.
type ChartPin struct {
	Pin
	Digest string
	// adopted is the checksum of the digest that the chart gives the image, if the pin has moved away from one.
	adopted             checksum
	imageSum, digestSum checksum
}

// NewChartPin returns a pin. adopted may be empty.
func NewChartPin(pin Pin, adopted, digest string) ChartPin {
	return ChartPin{Pin: pin, Digest: digest, adopted: sumOfText(adopted), imageSum: sumOfText(pin.Image), digestSum: sumOfText(digest)}
}

// IsFor reports whether this is the pin of an image with an adopted digest, which may be empty.
func (p ChartPin) IsFor(pin Pin, adopted string) bool {
	return p.Pin == pin && p.adopted == sumOfText(adopted)
}

// IsAdopted reports whether the pin has moved away from a digest that the chart gives the image.
func (p ChartPin) IsAdopted() bool { return p.adopted != sumOfText("") }

// IsIntact reports whether the pin matches its checksum. A mismatch means that a search and
// replace has changed the image's name or tag, so that Digest belongs to another image.
func (p ChartPin) IsIntact() bool { return p.imageSum == sumOfText(p.Image) }

// SortChartPins sorts some pins, and drops those that are repeated.
func SortChartPins(pins []ChartPin) []ChartPin {
	slices.SortFunc(pins, compareChartPins)
	return slices.Compact(pins)
}

func compareChartPins(a, b ChartPin) int {
	return cmp.Or(
		strings.Compare(a.Image, b.Image),
		strings.Compare(a.Platform, b.Platform),
		cmp.Compare(a.adopted, b.adopted),
		cmp.Compare(a.digestSum, b.digestSum),
	)
}

// recallChartPins gives each pin of some edits its digest, which stands in one of their values. It
// drops a pin whose digest is gone.
func recallChartPins(edits []Edit) {
	if !slices.ContainsFunc(edits, func(e Edit) bool { return e.Pins != nil }) {
		return
	}
	known := Known{}
	for _, e := range edits {
		known.add(anyDigest.FindAllString(e.Value.JSON(), -1)...)
	}
	for i, e := range edits {
		edits[i].Pins = nil
		for _, pin := range e.Pins {
			pin.Digest = known[pin.digestSum]
			if pin.Digest != "" {
				edits[i].Pins = append(edits[i].Pins, pin)
			}
		}
	}
}
