package record

import "berth.fn/berth/fn/internal/imageref"

// ChartPin is a digest in the post-renderer of a HelmRelease, with what it was looked up for. The
// resources of a chart have no record of their own, so the record of the HelmRelease lists their
// pins, in the line for the post-renderer.
type ChartPin struct {
	Pin
	// Adopted is the digest that the chart gives the image, if the pin has moved away from one.
	Adopted string `json:"adopted,omitempty"`
	Digest  string `json:"digest"`
	// Sum is a checksum of Image and Digest.
	Sum string `json:"sum"`
}

// NewChartPin returns a pin with its checksum.
func NewChartPin(pin Pin, adopted, digest string) ChartPin {
	return ChartPin{Pin: pin, Adopted: adopted, Digest: digest, Sum: crc(pin.Image + "@" + digest)}
}

// IsIntact reports whether the pin matches its checksum. A mismatch means that a search and
// replace has changed the image's name or tag, so that Digest belongs to another image.
func (p ChartPin) IsIntact() bool {
	return p == NewChartPin(p.Pin, p.Adopted, p.Digest) && imageref.ValidDigest(p.Digest)
}
