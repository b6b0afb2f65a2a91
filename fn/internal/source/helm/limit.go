package helm

import (
	"bytes"
	"errors"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/chart"
)

// The limits on what one run of helm prints. A cluster stores a release in a Secret, which
// holds 1 MiB after compression, so a chart that can be installed stays far below them.
const (
	maxOutput = 32 << 20
	maxErrors = 1 << 20
)

// cappedBuffer collects what a program prints, and stops the program if that is too much.
type cappedBuffer struct {
	limit    int
	stop     func()
	content  bytes.Buffer
	exceeded bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.content.Len()+len(p) > b.limit {
		b.exceeded = true
		b.stop()
		return 0, errors.New("the output is past its limit")
	}
	return b.content.Write(p)
}

// runaway words the refusal of a chart. excess has a verb for the limit.
func runaway(excess string, limit int) *chart.Error {
	return chart.Errorf(report.InvalidResource, "its chart "+excess+", which is the limit: "+
		"correct the loop or the value that makes it so large, or label the release `berth.fn/enabled: \"false\"`", limit>>20)
}
