// Package examples supplies what the folders under examples/ need in order to
// run. Its tests run the commands in each one's README.
package examples

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"berth.fn/berth/tests/testregistry"
	"berth.fn/berth/tests/testsigner"
)

// Where the examples expect their registry and berth's image.
const (
	Port  = 5055
	Host  = "127.0.0.1:5055"
	Image = "localhost/berth:dev"
)

// signed are the images that the Flux example verifies.
var signed = []string{
	"fluxcd/source-controller:v1.7.0",
	"fluxcd/kustomize-controller:v1.7.0",
}

// StartRegistry starts a registry that makes up an image for any tag. Port 0
// means any free port. The caller must close it.
func StartRegistry(port int) (*testregistry.Registry, error) {
	registry, err := testregistry.Start(testregistry.Options{Port: port, OnDemand: true})
	if err != nil {
		return nil, err
	}
	key := testsigner.NewKey("examples")
	for _, image := range signed {
		repository, _, _ := strings.Cut(image, ":")
		if err := key.Sign(registry.Host()+"/"+repository+"@"+registry.Push(image, 1), testsigner.Bundle); err != nil {
			registry.Close()
			return nil, fmt.Errorf("signing %s: %w", image, err)
		}
	}
	return registry, nil
}

// Copy copies the files of an example into dir. Replacements are pairs of old
// and new text, such as Host and the address of a registry on another port.
func Copy(dir, example string, replacements ...string) error {
	replacer := strings.NewReplacer(replacements...)
	source := os.DirFS(example)
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(dir, name), 0o755)
		}
		data, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, name), []byte(replacer.Replace(string(data))), 0o644)
	})
}
