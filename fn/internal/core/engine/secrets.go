package engine

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/core/plan"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// pullSecrets returns the Docker configs in the Secrets that an image's pod
// names, as far as they are among the items, and why any of those gave none.
func (r *run) pullSecrets(image *plan.Image) (configs [][]byte, unused []string) {
	for _, name := range image.PullSecrets() {
		var found [][]byte
		why := ""
		for _, secret := range r.pkg.Named("Secret", name) {
			switch {
			case secret.Group != "":
			case secret.MayBeIn(image.Place().Resource.Namespace):
				found, why = append(found, dockerConfigs(secret)...), "has no .dockerconfigjson that can be decoded"
			case why == "":
				why = "is in another namespace"
			}
		}
		if configs = mergeSecrets(configs, found); found == nil && why != "" {
			unused = append(unused, fmt.Sprintf("the pull Secret %q %s", name, why))
		}
	}
	return configs, unused
}

func dockerConfigs(secret *resource.Resource) [][]byte {
	var configs [][]byte
	for _, key := range []string{".dockerconfigjson", ".dockercfg"} {
		config := []byte(fieldpath.Text(secret.Node.Get("stringData").Get(key)))
		var err error
		if len(config) == 0 {
			config, err = base64.StdEncoding.DecodeString(fieldpath.Text(secret.Node.Get("data").Get(key)))
		}
		// What does not decode is encrypted or a template, and of no use here.
		if err == nil && len(config) > 0 && !imageref.IsEncrypted(string(config)) {
			configs = append(configs, config)
		}
	}
	return configs
}

func mergeSecrets(secrets, more [][]byte) [][]byte {
	for _, secret := range more {
		if !slices.ContainsFunc(secrets, func(s []byte) bool { return bytes.Equal(s, secret) }) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}
