package site

import (
	"testing"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web}, annotations: {example.com/owner: "team:web"}}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: registry.example.com/team/web:v1.2.3
        imagePullPolicy: IfNotPresent
        args: [--listen=:8080, --config=/etc/web/config.yaml, --verbose]
        env:
        - {name: DATABASE, value: "db.default.svc:5432"}
        - {name: CALLBACK, value: "https://example.com/hooks/web"}
        - {name: LEVEL, value: info}
        ports: [{name: http, containerPort: 8080}]
        resources: {requests: {cpu: 100m, memory: 128Mi}}
        readinessProbe: {httpGet: {path: /healthz, port: http}}
      volumes: [{name: config, configMap: {name: web}}]
`

func BenchmarkFind(b *testing.B) { benchmarkFind(b, &config.Spec{}) }

func BenchmarkFindWithDiscover(b *testing.B) { benchmarkFind(b, &config.Spec{Discover: true}) }

func benchmarkFind(b *testing.B, spec *config.Spec) {
	stream, err := yamledit.Parse(deployment)
	if err != nil {
		b.Fatal(err)
	}
	finder, r := NewFinder(spec), resource.New(stream.Docs()[0])
	b.ReportAllocs()
	for b.Loop() {
		found, _ := finder.Find(r)
		if w := found[0]; len(w.Images) != 1 || w.Uneditable != nil {
			b.Fatalf("found %d images and the uneditable ones %v", len(w.Images), w.Uneditable)
		}
	}
}
