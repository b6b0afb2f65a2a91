package command_test

import (
	"context"
	"strings"
	"testing"

	"berth.fn/berth/fn/internal/command"
)

type verb func(context.Context, command.Options) *command.Report

var verbs = map[string]verb{
	"render":    command.Render,
	"list":      command.List,
	"render -w": command.Rewrite,
	"compile":   command.Compile,
	"revert -w": command.RevertFiles,
	"lock": func(ctx context.Context, options command.Options) *command.Report {
		return command.Lock(ctx, options, false)
	},
	"check": func(ctx context.Context, options command.Options) *command.Report {
		return command.Check(ctx, options, command.Demands{})
	},
	"check --complete": func(ctx context.Context, options command.Options) *command.Report {
		return command.Check(ctx, options, command.Demands{Complete: true})
	},
	"update": func(ctx context.Context, options command.Options) *command.Report {
		return command.Update(ctx, options, command.Selection{})
	},
}

// A lockState prepares a fixture. The columns of each table are in the order of lockStates.
type lockState struct {
	name    string
	prepare func(*fixture, kindOfUnit)
}

var lockStates = []lockState{
	{"no lock", func(*fixture, kindOfUnit) {}},
	{"empty", func(f *fixture, k kindOfUnit) { f.write(tree{k.lock: emptyLock}) }},
	{"locked", func(f *fixture, k kindOfUnit) { f.write(tree{k.lock: f.lockWithOldDigest()}) }},
	{"delivered", func(f *fixture, k kindOfUnit) {
		f.write(tree{k.lock: f.lockWithOldDigest()})
		r := k.deliver(f.t.Context(), k.options)
		if !r.OK() {
			f.t.Fatal(printed(r.Results))
		}
		f.save(r)
	}},
	{"damaged", func(f *fixture, k kindOfUnit) { f.write(tree{k.lock: "<<<<<<< ours\n" + emptyLock}) }},
}

type kindOfUnit struct {
	name    string
	files   tree
	options command.Options
	// lock is the path of the lock, and deliver is the command that stores the edits.
	lock    string
	deliver verb
	// want has a row for each command, and a column for each state of the lock. See fixture.observe for the cells.
	want string
}

const fluxKustomization = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app, namespace: flux-system}
spec:
  path: ./app
  sourceRef: {kind: GitRepository, name: flux-system}
  targetNamespace: shop
`

const argoApplication = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: app, namespace: argocd}
spec:
  source:
    repoURL: https://git.example/fleet
    path: app
    kustomize: {namePrefix: shop-}
`

var (
	wholeRepository = command.Options{Paths: []string{"."}, Recursive: true}

	deployed = tree{
		"berth.yaml":             policy,
		"app/kustomization.yaml": "resources: [web.yaml]\n",
		"app/web.yaml":           deployment,
		".git/config":            "[remote \"origin\"]\n\turl = https://git.example/fleet\n",
	}
)

var kindsOfUnit = []kindOfUnit{
	{
		name:    "a file",
		files:   tree{"berth.yaml": policy, "app/web.yaml": deployment},
		options: command.Options{Paths: []string{"app/web.yaml"}},
		lock:    "berth.lock.yaml",
		deliver: command.Rewrite,
		want:    wantOfFile,
	},
	{
		name: "a kustomization that runs berth",
		files: tree{
			"app/berth.yaml":         policy,
			"app/kustomization.yaml": "resources: [web.yaml, berth.lock.yaml]\ntransformers: [berth.yaml]\n",
			"app/web.yaml":           deployment,
		},
		options: command.Options{Paths: []string{"app"}},
		lock:    "app/berth.lock.yaml",
		deliver: command.Rewrite,
		want:    wantOfFunction,
	},
	{
		name:    "a folder of manifests",
		files:   tree{"berth.yaml": policy, "app/web.yaml": deployment},
		options: wholeRepository,
		lock:    "berth.lock.yaml",
		deliver: command.Compile,
		want:    wantOfFolder,
	},
	{
		name: "an overlay",
		files: tree{
			"berth.yaml":              policy,
			"base/kustomization.yaml": "resources: [web.yaml]\n",
			"base/web.yaml":           deployment,
			"app/kustomization.yaml":  "resources: [../base]\n",
		},
		options: wholeRepository,
		lock:    "berth.lock.yaml",
		deliver: command.Compile,
		want:    wantOfKustomization,
	},
	{
		name:    "the path of a Flux Kustomization",
		files:   deployed.with(tree{"cluster/app.yaml": fluxKustomization}),
		options: wholeRepository,
		lock:    "berth.lock.yaml",
		deliver: command.Compile,
		want:    wantOfKustomization,
	},
	{
		name:    "the path of an Argo CD Application",
		files:   deployed.with(tree{"cluster/app.yaml": argoApplication}),
		options: wholeRepository,
		lock:    "berth.lock.yaml",
		deliver: command.Compile,
		want:    wantOfKustomization,
	},
}

func TestEachCommandOnEachKindOfUnitAndStateOfTheLock(t *testing.T) {
	for _, kind := range kindsOfUnit {
		rows := strings.Split(strings.TrimSpace(kind.want), "\n")[1:]
		if len(rows) != len(verbs) {
			t.Errorf("%s has %d rows for %d commands", kind.name, len(rows), len(verbs))
		}
		for _, row := range rows {
			cells := strings.Split(row, "|")
			name := strings.TrimSpace(cells[0])
			for i, state := range lockStates {
				t.Run(kind.name+"/"+name+"/"+state.name, func(t *testing.T) {
					f := newFixture(t, kind.files)
					state.prepare(f, kind)

					r := verbs[name](t.Context(), kind.options)
					want := strings.TrimSpace(cells[i+1])
					if got := f.observe(r); got != want {
						t.Errorf("got %q, want %q\n%s", got, want, printed(r.Results))
					}
				})
			}
		}
	}
}
