package kustomize

import (
	"errors"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/openapi/kubernetesapi"
)

// schema guards kustomize's OpenAPI schema, which is one global variable. kustomize
// loads it on first use and reads it without a lock, and a kustomization's "openapi"
// field replaces it.
var schema struct {
	sync.RWMutex
	loading  sync.Once
	isLoaded bool
}

// errOwnSchema ends a run that has met an "openapi" field while it shares the schema. The builder then
// runs kustomize again under lockOwnSchema.
var errOwnSchema = errors.New("a kustomization has an openapi field")

// LockSchema must be held while kustomize's library runs. Any number of goroutines
// can hold it, provided that no kustomization of theirs has an "openapi" field.
func LockSchema() (unlock func()) {
	schema.loading.Do(func() {
		schema.Lock()
		defer schema.Unlock()
		openapi.Schema()
		schema.isLoaded = true
	})
	schema.RLock()
	return schema.RUnlock
}

// lockOwnSchema takes the schema exclusively, for a build that replaces it. unlock puts the
// built-in schema back.
func (b *builder) lockOwnSchema() (unlock func()) {
	schema.Lock()
	openapi.ResetOpenAPI()
	if b.Deployment.extendsSchema() {
		openapi.Schema() // The kustomization's schema is then added to the built-in one.
	}
	return func() {
		openapi.ResetOpenAPI()
		if schema.isLoaded {
			openapi.Schema()
		}
		schema.Unlock()
	}
}

// hasStraySchema reports whether some build has replaced the schema without locking it for itself.
// That happens if berth does not see the "openapi" field, as in a file whose second document is not
// YAML: kustomize reads only the first. The caller must hold the schema.
func (b *builder) hasStraySchema() bool {
	return !b.ownSchema && openapi.GetSchemaVersion() != kubernetesapi.DefaultOpenAPI
}

// holdsSchema reports whether a run of kustomize for this builder is under way.
func (b *builder) holdsSchema() bool { return b.unlockSchema != nil }

// holdSchema locks the schema as the build needs it. One run of kustomize may start another,
// to get the input of a transformer, and the inner one then uses the lock of the outer.
func (b *builder) holdSchema() (release func()) {
	if b.holdsSchema() {
		return func() {}
	}
	if b.ownSchema {
		b.unlockSchema = b.lockOwnSchema()
	} else {
		b.unlockSchema = LockSchema()
	}
	return func() {
		b.unlockSchema()
		b.unlockSchema = nil
	}
}

// withSchemaUnlocked lets other builds go on during a callback, which may wait for a registry or run
// kustomize itself. A build that has replaced the schema keeps its exclusive lock.
func (b *builder) withSchemaUnlocked(callback func()) {
	if !b.ownSchema {
		b.unlockSchema()
		defer func() { b.unlockSchema = LockSchema() }()
	}
	callback()
}
