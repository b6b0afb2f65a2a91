VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
IMAGE   ?= localhost/berth:dev
ENGINE  ?= docker
DIST    ?= dist

BUILDFLAGS = -trimpath -ldflags '-s -w -X berth.fn/berth/fn/cli.version=$(VERSION)'

.PHONY: build install test demo registry e2e bench generate lint image dist clean help

build: ## Build bin/berth
	CGO_ENABLED=0 go build $(BUILDFLAGS) -o bin/ .

install: ## Install berth in GOBIN, or else in GOPATH/bin
	CGO_ENABLED=0 go install $(BUILDFLAGS) .

# Go's test cache does not see the sources of a binary that a test builds.
test: ## Run the tests, skipping those whose host program is missing
	go test -count=1 ./...

demo: build ## Show an example before and after, against an embedded registry
	@go run ./tests/demo bin/berth

registry: ## Serve the examples' images on 127.0.0.1:5055 until interrupted
	@go run ./tests/demo -serve

e2e: ## Test with real hosts and registries; CORPUS=DIR adds real installs
	CORPUS='$(abspath $(CORPUS))' go test -tags e2e -count=1 -timeout 60m ./tests/e2e/... ./tests/corpus/...

bench: ## Measure berth beside its baselines
	go run ./tests/bench

generate: ## Rewrite the schemas, generated pages and expected output
	UPDATE=1 go test -count=1 -p 1 ./fn/internal/schema ./fn/internal/site ./tests/docs ./tests/examples

lint: ## Run go vet and golangci-lint, and check that go.mod is tidy
	go vet ./...
	go vet -tags e2e ./...
	golangci-lint run ./...
	go mod tidy -diff

image: ## Build the container image; takes IMAGE, ENGINE and IMAGEFLAGS
	$(ENGINE) build --build-arg VERSION='$(VERSION)' --tag '$(IMAGE)' $(IMAGEFLAGS) .

dist: ## Write release archives to DIST; PLATFORMS="linux/amd64 ..." narrows them
	go run ./tests/dist -version '$(VERSION)' -o '$(DIST)' $(PLATFORMS)

clean: ## Remove bin and dist
	rm -rf bin dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / {printf "%-9s %s\n", $$1, $$2}' Makefile
