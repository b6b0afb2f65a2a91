// Package render turns what a user has written, such as files or a kustomization, into resources.
package render

import (
	"context"
	"errors"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
)

// Renderer makes the resources that are deployed together.
type Renderer interface {
	Render(ctx context.Context) Output
}

// Output is what a Renderer has made. It may have both files and errors.
type Output struct {
	// Files hold the resources. One without a path cannot be written back.
	Files []*files.File
	// Builds are the runs of kustomize that made some of the files.
	Builds []*kustomize.Result
	// Unseen has a warning for each thing that was passed over, and may be deployed.
	Unseen report.Results
	Errors []error
}

// Failure returns the result for an error, or none for nil. An error about a file is placed there.
func Failure(reason report.Reason, err error) report.Results {
	var results report.Results
	if inFile, ok := errors.AsType[*files.Error](err); ok {
		results.Errorf(reason, report.InFile(inFile.Path), "%v", inFile.Err)
	} else if err != nil {
		results.Errorf(reason, report.Place{}, "%v", err)
	}
	return results
}
