package fn_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	sdk "github.com/kptdev/krm-functions-sdk/go/fn"

	"berth.fn/berth/fn"
)

// resourceList has a lock among its items, so that no registry is needed.
const resourceList = `apiVersion: config.kubernetes.io/v1
kind: ResourceList
functionConfig:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: pins}
  data: {offline: "true"}
items:
- apiVersion: berth.fn/v1
  kind: ImageLock
  metadata: {name: lock}
  spec:
    images:
    - image: docker.io/library/nginx:1.27
      digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
  spec:
    template:
      spec:
        containers:
        - name: web
          image: nginx:1.27 # the proxy
`

func ExampleRun() {
	var out strings.Builder
	results, err := fn.Run(context.Background(), strings.NewReader(resourceList), &out)
	if err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(out.String()) {
		if strings.Contains(line, "the proxy") {
			fmt.Println(strings.TrimSpace(line))
		}
	}
	fmt.Println(results[0].Message)
	fmt.Println("exit status", results.ExitCode())
	// Output:
	// image: nginx:1.27@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef # the proxy
	// 1 image pinned, 0 unpinned, 0 unlocked
	// exit status 0
}

func ExampleProcessor() {
	list, err := sdk.ParseResourceList([]byte(resourceList))
	if err != nil {
		log.Fatal(err)
	}
	ok, err := fn.Processor(context.Background()).Process(list)
	if err != nil {
		log.Fatal(err)
	}
	containers, _, _ := list.Items[1].NestedSlice("spec", "template", "spec", "containers")
	fmt.Println(containers[0].GetString("image"))
	fmt.Println(ok, list.Results[0].Tags["reason"])
	// Output:
	// nginx:1.27@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
	// true Summary
}
