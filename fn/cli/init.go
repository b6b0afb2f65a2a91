package cli

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"path/filepath"
	"text/template"

	"github.com/spf13/cobra"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/api/schema"
	"berth.fn/berth/fn/internal/command"
	"berth.fn/berth/fn/internal/command/locate"
	"berth.fn/berth/fn/internal/command/workspace"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
)

//go:embed starter.tmpl
var starterTemplate string

//go:embed advice.tmpl
var adviceTemplate string

func newInit() *cobra.Command {
	in := newInvocation(&cobra.Command{
		Use:   "init [PATH...]",
		Short: "Write a starter policy for some manifests",
		Long: `Write a commented starter policy for the manifests, and print how to wire it in.
A path may also be a Helm chart. For a repository, say what it holds, and note its
URLs and its branch in the policy. A JSON Schema for editors goes into ` + locate.OwnFolder + `/.

The policy goes into the folder, unless kubectl or Helm would trip over it there.
Then it goes into the current folder, or else into ` + locate.OwnFolder + `/. An existing policy is
never overwritten.` + pathsHelp,
		Example: `  berth init .
  berth init overlays/prod
  helm template shop ./chart | berth init`,
	})
	return in.runs(func(ctx context.Context) (outcome, error) {
		if err := in.checkPaths(); err != nil {
			return outcome{}, err
		}
		defer in.silenceKustomize()()
		r, contents := command.Survey(ctx, in.options)
		if !r.OK() {
			return outcome{Report: r}, nil
		}
		path := cmp.Or(in.options.Policy, policyPath(in.options.Folder(), r, contents))
		advice, err := writeStarter(&r.Changes, path, newStarter(in.options, path, r, contents))
		r.Fail(report.WriteFailed, err)
		// The warnings about a large repository would push the advice off the screen.
		return outcome{Report: r, stdout: advice, namesFiles: true, onlyErrors: r.IsRepository()}, nil
	})
}

// policyPath returns where the policy for a folder goes. Every command finds it there.
func policyPath(folder string, survey *command.Report, contents command.Contents) string {
	if existing := locate.PolicyIn(folder); existing != "" {
		return existing
	}
	if contents.HasKustomization || contents.HasDeployers || isPackage(folder) {
		return filepath.Join(folder, locate.PolicyFile)
	}
	// Helm runs berth in the current folder. Plain manifests are for kubectl, which knows neither a policy nor a lock.
	isBelow := files.IsWithin(files.Resolve(folder), files.Resolve("."))
	if contents.Chart != "" || isBelow && !survey.IsRepository() {
		folder = "."
	}
	if files.HoldsManifests(folder) && !files.IsKustomization(folder) && !isPackage(folder) {
		return cmp.Or(locate.PolicyIn(folder), filepath.Join(folder, locate.OwnFolder, locate.PolicyFile))
	}
	return cmp.Or(locate.PolicyIn(folder), filepath.Join(folder, locate.PolicyFile))
}

func isPackage(dir string) bool { return files.Exists(filepath.Join(dir, "Kptfile")) }

// These files go into berth's own folder beside a new policy.
const (
	// The schema is a file and no URL, so that it matches the berth in use and works offline. Its
	// name must not end in .json, or kpt would take it for a resource.
	schemaFile = "workloadpolicy.jsonschema"
	// attributes have git, GitHub and GitLab leave the schema out of diffs.
	attributesFile = ".gitattributes"
	attributes     = schemaFile + " -diff linguist-generated gitlab-generated\n"
	pluginFolder   = "helm-plugin"
)

// writeStarter adds a policy and the files that go with it to the changes, and returns how to wire it in.
func writeStarter(changes *workspace.Changes, path string, s starter) (advice string, err error) {
	if files.Exists(path) {
		return "", &files.Error{Path: path, Err: problem.Errorf("the file exists").Fix("edit it, or name another with -c")}
	}
	templates := template.Must(template.New("policy").Parse(starterTemplate))
	template.Must(templates.New("advice").Parse(adviceTemplate))
	var policy, wiring, plugin, compact bytes.Buffer
	indented, err := schema.Files.ReadFile("workloadpolicy.schema.json")
	err = errors.Join(err, json.Compact(&compact, indented), templates.Execute(&policy, s),
		templates.ExecuteTemplate(&wiring, "advice", s), templates.ExecuteTemplate(&plugin, "plugin", s))
	if err != nil {
		return "", err
	}

	dir := ownFolderOf(path)
	changes.Create(filepath.Join(dir, schemaFile), append(compact.Bytes(), '\n'))
	if !files.Exists(filepath.Join(dir, attributesFile)) {
		changes.Create(filepath.Join(dir, attributesFile), []byte(attributes))
	}
	if s.Helm != "" {
		changes.Create(filepath.Join(dir, pluginFolder, "plugin.yaml"), plugin.Bytes())
	}
	changes.Create(path, policy.Bytes())
	return wiring.String(), nil
}

func ownFolderOf(policy string) string {
	return filepath.Join(locate.FolderServedBy(policy), locate.OwnFolder)
}
