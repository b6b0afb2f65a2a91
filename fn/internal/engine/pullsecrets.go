package engine

import (
	"bytes"
	"encoding/base64"
	"slices"

	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// pullSecrets returns the Docker configs in the Secrets that an image's pod names, as far as those
// are among the items. unusable says why any of them gave none.
func (r *run) pullSecrets(image *plan.Image) (configs [][]byte, unusable []*problem.Error) {
	for _, name := range image.PullSecrets() {
		found, why := r.pullSecret(name, image.Place().Resource.Namespace)
		configs = mergeSecrets(configs, found)
		if why != nil {
			unusable = append(unusable, why)
		}
	}
	return configs, unusable
}

// pullSecret returns the Docker configs in the Secrets of one name, or why they have none. It
// returns neither if no such Secret is among the items.
func (r *run) pullSecret(name, namespace string) ([][]byte, *problem.Error) {
	var configs [][]byte
	var exists, isInNamespace bool
	for _, secret := range r.pkg.Named("Secret", name) {
		if secret.Group != "" {
			continue
		}
		exists = true
		if secret.MayBeIn(namespace) {
			isInNamespace = true
			configs = append(configs, dockerConfigs(secret)...)
		}
	}
	switch {
	case configs != nil || !exists:
		return configs, nil
	case isInNamespace:
		return nil, problem.Errorf("the pull Secret %q has no .dockerconfigjson that can be decoded", name)
	default:
		return nil, problem.Errorf("the pull Secret %q is in another namespace", name)
	}
}

// dockerConfigs passes over what is encrypted or a template, which is of no use here.
func dockerConfigs(secret *resource.Resource) [][]byte {
	var configs [][]byte
	for _, key := range []string{".dockerconfigjson", ".dockercfg"} {
		config := secretValue(secret, key)
		if len(config) > 0 && !imageref.IsEncrypted(string(config)) {
			configs = append(configs, config)
		}
	}
	return configs
}

// secretValue returns the value of a Secret's key, or nil if it is missing or does not decode.
func secretValue(secret *resource.Resource, key string) []byte {
	plain := fieldpath.Text(secret.Node.Get("stringData").Get(key))
	if plain != "" {
		return []byte(plain)
	}
	decoded, err := base64.StdEncoding.DecodeString(fieldpath.Text(secret.Node.Get("data").Get(key)))
	if err != nil {
		return nil
	}
	return decoded
}

// mergeSecrets appends those of more that secrets lacks.
func mergeSecrets(secrets, more [][]byte) [][]byte {
	for _, secret := range more {
		if !slices.ContainsFunc(secrets, func(s []byte) bool { return bytes.Equal(s, secret) }) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}
