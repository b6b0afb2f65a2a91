package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const kindsHeader = "# Paste this under the policy's spec, and correct it.\n"

func newKinds() *cobra.Command {
	in := newInvocation(&cobra.Command{
		Use:   "kinds [PATH...]",
		Short: "Print what discover infers from some CRDs",
		Long: `Print where the kinds of some CRDs keep their images and pod settings, as
discover infers it. The output is a kinds list, to paste under a policy's spec
and correct. It needs no policy and no network.` + pathsHelp,
		Example: `  berth kinds crds/
  kubectl get crd clusters.postgresql.cnpg.io -o yaml | berth kinds`,
	})
	return in.runs(func(ctx context.Context) (outcome, error) {
		if err := in.checkPaths(); err != nil {
			return outcome{}, err
		}
		r, crds := command.CRDs(ctx, in.options)
		if !r.OK() {
			return outcome{Report: r}, nil
		}
		text, results := describeCRDs(crds)
		r.Results = append(r.Results, results...)
		if !r.OK() {
			return outcome{Report: r}, nil
		}
		return outcome{Report: r, stdout: text}, nil
	})
}

// describeCRDs returns a kinds list, and a comment for each kind that it leaves out.
func describeCRDs(crds []*resource.Resource) (string, report.Results) {
	var kinds []*config.Kind
	var omitted strings.Builder
	var results report.Results
	for _, r := range crds {
		versions, err := crd.Versions(r)
		if err != nil {
			results.Errorf(report.InvalidResource, report.Place{Resource: r}, "%v", err).Fix("correct it")
		}
		for _, v := range versions {
			kind, err := v.Describe()
			exception := site.Excepted(v.Group, v.Kind)
			switch {
			case err != nil:
				results.Errorf(report.InvalidResource, report.Place{Resource: r}, "%v", err).Fix("describe the kind by hand")
			case kind != nil && exception == "":
				kinds = append(kinds, site.WithExceptions(kind))
			default:
				why := cmp.Or(exception, "its schema shows no images or settings of pods")
				comment := fmt.Sprintf("# %s in %s/%s is left out: %s.", v.Kind, v.Group, v.Name, why)
				omitted.WriteString(report.Printable(comment) + "\n")
			}
		}
	}

	var entries []*yamledit.Node
	for _, kind := range crd.Merge(kinds) {
		entries = append(entries, crd.Node(kind))
	}
	list := yamledit.Encode(yamledit.Map(yamledit.Field{Key: "kinds", Value: yamledit.List(entries...)}))
	return kindsHeader + string(list) + omitted.String(), results
}
