package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"berth.fn/berth/tests/harness"
)

// applicationSet takes the generators, the name and the rest of the source.
const applicationSet = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: fleet, namespace: argocd}
spec:
  goTemplate: true
  generators: [%s]
  template:
    metadata: {name: "%s"}
    spec:
      destination: {namespace: "%[2]s"}
      source: {repoURL: "https://git.example/fleet", %s}
`

// applications measures `berth check -R` on compiled repositories in which one set makes all Applications.
func (b *bench) applications() error {
	shapes := []struct {
		title string
		files func(count int) harness.Tree
	}{
		{"Applications with a folder each", folderForEach},
		{"Applications that build one folder in their own ways", oneFolderForAll},
	}
	for _, shape := range shapes {
		var processes []process
		for _, count := range []int{100, 1000} {
			dir, err := b.compiled(shape.files(count))
			if err != nil {
				return err
			}
			processes = append(processes, process{program: "berth", dir: dir, args: []string{"check", "-R"}})
		}
		costs, err := b.measure(min(b.runs, 3), processes...)
		if err != nil {
			return err
		}
		fmt.Printf("\n%s\n", shape.title)
		show("100", costs[0])
		show("1,000", costs[1])
		b.atMost("time of 1,000 against 100", costs[1].time.Seconds()/costs[0].time.Seconds(), 12)
		b.atMost("memory of 1,000 against 100", costs[1].mib/costs[0].mib, 10)
	}
	return nil
}

// compiled writes a repository, compiles it from its lock, and returns its folder.
func (b *bench) compiled(files harness.Tree) (string, error) {
	dir, err := os.MkdirTemp(b.dir, "applications-")
	if err != nil {
		return "", err
	}
	if err := files.Write(dir); err != nil {
		return "", err
	}
	_, err = b.once(process{program: "berth", dir: dir, args: []string{"compile", "--offline"}}, io.Discard)
	return dir, err
}

func folderForEach(count int) harness.Tree {
	files := lockedPolicy()
	for i := range count {
		files[fmt.Sprintf("apps/%d/all.yaml", i)] = deploymentAndService(fmt.Sprintf("service-%d", i), i)
		files[fmt.Sprintf("apps/%d/kustomization.yaml", i)] = "resources: [all.yaml]\n"
	}
	generator := `{git: {repoURL: "https://git.example/fleet", revision: HEAD, directories: [{path: "apps/*"}]}}`
	files["argocd/set.yaml"] = fmt.Sprintf(applicationSet, generator, "app-{{.path.basename}}", `path: "{{.path.path}}"`)
	return files
}

func oneFolderForAll(count int) harness.Tree {
	files := lockedPolicy()
	files["app/all.yaml"] = deploymentAndService("service", 0)
	files["app/kustomization.yaml"] = "resources: [all.yaml]\n"
	var tenants []string
	for i := range count {
		tenants = append(tenants, fmt.Sprintf("{name: tenant-%d}", i))
	}
	generator := "{list: {elements: [" + strings.Join(tenants, ", ") + "]}}"
	files["argocd/set.yaml"] = fmt.Sprintf(applicationSet, generator, "{{.name}}", `path: app, kustomize: {commonAnnotations: {tenant: "{{.name}}"}}`)
	return files
}
