package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/child"
)

// render returns the resources that helm-controller applies, after the author's
// post-renderers. flags go to `helm template`.
func (j *job) render(ctx context.Context, f files, values []byte, flags ...string) (rendering, *chart.Error) {
	output, err := j.template(ctx, f.rewritten(j.cluster.answerHas), j.cluster.answerHas(values), flags)
	if err != nil {
		return rendering{}, err
	}
	parsed, err := parseOutput(output)
	if err != nil {
		return rendering{}, err
	}
	resources, err := j.postRender(parsed.resources)
	if err != nil {
		return rendering{}, err
	}
	out := rendering{hazards: parsed.hazards}
	for _, r := range resources {
		if j.Applies(r) {
			out.resources = append(out.resources, r)
		} else {
			out.hazards.IdleHooks = append(out.hazards.IdleHooks, r)
		}
	}
	return out, nil
}

// template runs `helm template`, and returns what it prints.
func (j *job) template(ctx context.Context, f files, values []byte, flags []string) ([]byte, *chart.Error) {
	j.slots <- struct{}{}
	defer func() { <-j.slots }()

	dir, err := os.MkdirTemp("", "berth-chart-")
	if err != nil {
		return nil, cannotUnpack()
	}
	defer os.RemoveAll(dir)
	if err := f.write(dir); err != nil {
		return nil, cannotUnpack()
	}

	ctx, cancel := context.WithTimeout(ctx, j.Timeout)
	defer cancel()
	program, _ := j.program() // Render has found it.
	stdout, stderr, err := child.Output(ctx, program, j.templateArguments(dir, flags), values)
	if err == nil {
		return stdout, nil
	}
	if limit, ok := errors.AsType[*child.LimitError](err); ok {
		return nil, chart.Errorf(report.InvalidResource, "its chart %s", problem.Words(limit.Error())).
			Fix("correct the loop or the value that makes it so large, or label the release `berth.fn/enabled: \"false\"`")
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, chart.Errorf(report.InvalidResource, "its chart does not render before `timeout` runs out").Fix("raise that in the policy")
	}
	if ctx.Err() != nil {
		return nil, chart.Errorf(report.Unreachable, "the run was interrupted").Fix("run it again")
	}
	return nil, j.explainTemplate(string(stderr), f)
}

func cannotUnpack() *chart.Error {
	return chart.Errorf(report.WriteFailed, "its chart cannot be unpacked in %s", os.TempDir()).
		Fix("make room there, or set TMPDIR to a folder that can be written")
}

// templateArguments returns those of helm for the chart in a folder. Every argument that comes from
// the input is the value of a flag or stands after --, so none can be taken for a flag.
func (j *job) templateArguments(dir string, flags []string) []string {
	// A schema can refer to URLs, which Helm would fetch. The cluster checks the values anyway.
	args := []string{"template", "--values=-", "--skip-schema-validation", "--namespace=" + j.Namespace}
	args = append(args, flags...)
	args = append(args, j.cluster.flags()...)
	args = append(args, templateFlags(j.Template)...)
	return append(args, "--", j.Name, dir)
}

func templateFlags(template *chart.Template) []string {
	if template == nil {
		return nil
	}
	flags := []string{fmt.Sprintf("--include-crds=%t", !template.SkipsCRDs)}
	for _, assignment := range template.Set {
		flags = append(flags, "--set="+assignment)
	}
	for _, assignment := range template.SetString {
		flags = append(flags, "--set-string="+assignment)
	}
	return flags
}

func (j *job) valuesJSON() []byte {
	text, _ := json.Marshal(j.Values) // The values came from JSON.
	return text
}
