package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testchart"
	"berth.fn/berth/tests/testregistry"
)

const (
	chartPolicy = `apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata: {name: bench}
spec:
  charts: {render: true}
  registries: [{host: example.test, resolveFrom: %q}]
  images: [{match: "*"}]
  pullPolicy: IfNotPresent
  tolerations: [{key: dedicated, operator: Exists}]
  embedded: [{arg: --worker-image}]
`
	chartRelease = `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: %[1]s}
spec: {url: %[2]q}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %[1]s}
spec:
  chart: {spec: {chart: %[1]s, version: 1.0.0, sourceRef: {kind: HelmRepository, name: %[1]s}}}
  values: {tag: %[1]s}
`
)

// charts compares a check of a repository with only rendering its charts. Each
// release has a chart and a kustomization of its own, so nothing is shared.
func (b *bench) charts() error {
	const releases = 50
	fmt.Printf("\n%d HelmReleases, each of its own chart with 5 images, locked, cached and compiled\n", releases)
	registry, err := testregistry.Start(testregistry.Options{OnDemand: true})
	if err != nil {
		return err
	}
	defer registry.Close()
	repository := testchart.Serve(testchart.Options{})
	defer repository.Close()

	files := harness.Tree{"repo/.git/HEAD": "", "repo/berth.yaml": fmt.Sprintf(chartPolicy, registry.Host())}
	var loop [][]string
	for i := range releases {
		name := fmt.Sprintf("app%d", i)
		chart := testchart.Shop().Replace("name: shop", "name: "+name)
		repository.Add(chart)
		files[name+".tgz"] = string(chart.Archive())
		files["repo/"+name+"/kustomization.yaml"] = "resources: [release.yaml]\n"
		files["repo/"+name+"/release.yaml"] = fmt.Sprintf(chartRelease, name, repository.URL)
		loop = append(loop, []string{"helm", "template", name, name + ".tgz", "--set=tag=" + name})
	}
	dir := filepath.Join(b.dir, "charts")
	if err := files.Write(dir); err != nil {
		return err
	}
	berth := filepath.Join(b.dir, "berth")
	if _, err := timeCommands(dir, []string{berth, "compile", "repo"}); err != nil {
		return err
	}

	repository.Requests()
	var checks, loops []time.Duration
	for range b.runs {
		if err := forgetBuilds(dir); err != nil {
			return err
		}
		check, checkErr := timeCommands(dir, []string{berth, "check", "-R", "repo"})
		helm, helmErr := timeCommands(dir, loop...)
		if err := errors.Join(checkErr, helmErr); err != nil {
			return err
		}
		checks, loops = append(checks, check), append(loops, helm)
	}
	slices.Sort(checks)
	slices.Sort(loops)
	check, helm := checks[b.runs/2], loops[b.runs/2]
	fmt.Printf("  %-46s %v\n", "a loop over helm template", helm.Round(time.Millisecond))
	fmt.Printf("  %-46s %v\n", "berth check -R", check.Round(time.Millisecond))
	b.atMost("time, as a share of the loop's", float64(check)/float64(helm), 0.75)
	b.atMost("requests for charts", float64(len(repository.Requests())), 0)
	return nil
}

// forgetBuilds removes berth's cache of builds from a home folder, and keeps that of charts.
func forgetBuilds(home string) error {
	onLinux := filepath.Join(home, "berth", "builds")
	onMacOS := filepath.Join(home, "Library", "Caches", "berth", "builds")
	return errors.Join(os.RemoveAll(onLinux), os.RemoveAll(onMacOS))
}

// timeCommands runs commands one after the other, with a folder as their home.
func timeCommands(dir string, commands ...[]string) (time.Duration, error) {
	start := time.Now()
	for _, words := range commands {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "HOME="+dir, "XDG_CACHE_HOME="+dir, "DOCKER_CONFIG="+dir)
		if out, err := cmd.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%s: %w\n%.2000s", words[0], err, out)
		}
	}
	return time.Since(start), nil
}
