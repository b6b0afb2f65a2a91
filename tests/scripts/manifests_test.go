//go:build unix

package scripts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const policyFormat = `apiVersion: berth.fn/v1
kind: WorkloadPolicy
metadata:
  name: %s
  annotations:
    config.kubernetes.io/local-config: "true"
    config.kubernetes.io/function: "exec: {path: berth}"
spec:
`

// policy writes a policy, named platform by default, with the given lines as its
// spec. Variables expand even in quotes, and "pin" stands for pinning everything.
func policy(ts *testscript.TestScript, args []string) {
	file, name, _ := strings.Cut(args[0], ":")
	text := fmt.Sprintf(policyFormat, cmp.Or(name, "platform"))
	for _, field := range args[1:] {
		if field == "pin" {
			field = `images: [{match: "*"}]`
		}
		text += "  " + os.Expand(field, ts.Getenv) + "\n"
	}
	write(ts, file, text)
}

const workloadFormat = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
  labels:
    app: %[1]s%[3]s
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: main
          image: %[2]s # stays
`

// workload adds a Deployment to a file.
func workload(ts *testscript.TestScript, args []string) {
	var before, labels string
	if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
		before = ts.ReadFile(args[0]) + "---\n"
	}
	for _, label := range args[3:] {
		key, value, _ := strings.Cut(label, "=")
		labels += fmt.Sprintf("\n    %s: %q", key, value)
	}
	write(ts, args[0], before+fmt.Sprintf(workloadFormat, args[1], args[2], labels))
}

func write(ts *testscript.TestScript, file, text string) {
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(file)), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o644))
}

// resourceList wraps files as kpt does, each item with its path.
func resourceList(ts *testscript.TestScript, config string, files []string) []byte {
	var list bytes.Buffer
	writer := kio.ByteWriter{Writer: &list, WrappingAPIVersion: kio.ResourceListAPIVersion, WrappingKind: kio.ResourceListKind, KeepReaderAnnotations: true}
	if config != "-" {
		writer.FunctionConfig = yaml.MustParse(ts.ReadFile(config))
	}
	var items []*yaml.RNode
	for _, file := range files {
		reader := kio.ByteReader{Reader: strings.NewReader(ts.ReadFile(file)), DisableUnwrapping: true}
		reader.SetAnnotations = map[string]string{"internal.config.kubernetes.io/path": file}
		nodes, err := reader.Read()
		ts.Check(err)
		items = append(items, nodes...)
	}
	ts.Check(writer.Write(items))
	return list.Bytes()
}

// object is as much of a workload or a list as pods shows.
type object struct {
	Items    []object
	Metadata struct{ Name string }
	Spec     struct {
		Template       *object
		JobTemplate    *object     `yaml:"jobTemplate"`
		InitContainers []container `yaml:"initContainers"`
		Containers     []container
		Tolerations    []struct{ Key string }
	}
}

type container struct {
	Name, Image string
	PullPolicy  string `yaml:"imagePullPolicy"`
}

// pods prints "WORKLOAD/CONTAINER IMAGE [PULLPOLICY] [+TOLERATION...]" for each
// container in a file, as read by a parser that is not berth's.
func pods(ts *testscript.TestScript, args []string) {
	text := ts.ReadFile(args[0])
	if filepath.Ext(args[0]) == ".json" && !json.Valid([]byte(text)) {
		ts.Fatalf("%s is not JSON:\n%s", args[0], text)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	out := ts.Stdout()
	var show func(name string, o *object)
	show = func(name string, o *object) {
		if o == nil {
			return
		}
		for _, item := range o.Items {
			show(item.Metadata.Name, &item)
		}
		show(name, o.Spec.JobTemplate)
		show(name, o.Spec.Template)
		for _, c := range append(o.Spec.InitContainers, o.Spec.Containers...) {
			line := strings.TrimSpace(fmt.Sprintf("%s/%s %s %s", name, c.Name, c.Image, c.PullPolicy))
			for _, t := range o.Spec.Tolerations {
				line += " +" + t.Key
			}
			fmt.Fprintln(out, line)
		}
	}
	for {
		var o object
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return
		}
		ts.Check(err)
		show(o.Metadata.Name, &o)
	}
}
