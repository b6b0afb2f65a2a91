package registry

// This file reads logins from files in the format of Docker's config.json, and finds those that
// apply to a repository. Podman's auth.json and Kubernetes' pull Secrets have the same format:
//
//	{
//	  "auths": {"registry.example.com/team": {"username": "ci", "password": "..."}},
//	  "credHelpers": {"gcr.io": "gcloud"}
//	}
//
// A key of auths names a host, and may add the start of a repository's path.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/go-containerregistry/pkg/authn"
	"golang.org/x/net/http/httpguts"
)

// authFile is a source of credentials in the format of Docker's config.json.
type authFile struct {
	// Auths is decoded entry by entry, so that a bad entry affects only its own host.
	Auths map[string]json.RawMessage
	// CredHelpers names a credential helper for each of some hosts, and CredsStore one for all others.
	CredHelpers map[string]string
	CredsStore  string

	// source is what messages call the file.
	source string
	// problem is set if the file is unusable. It follows source in a message, as in "is malformed".
	problem string
}

// loadAuthFiles reads Docker's and Podman's files, in the order in which their logins are tried.
func loadAuthFiles(getenv func(string) string) []authFile {
	const (
		podman     = "Podman's auth file"
		podmanFile = "containers/auth.json"
	)
	docker, xdg := configDirs(getenv)
	files := []authFile{
		parseAuthFile("DOCKER_AUTH_CONFIG", []byte(getenv("DOCKER_AUTH_CONFIG"))),
		readAuthFile("Docker's config", joinIfSet(docker, "config.json")),
	}
	named := getenv("REGISTRY_AUTH_FILE")
	if named != "" {
		return append(files, readAuthFile(podman, named))
	}
	return append(files,
		readAuthFile(podman, joinIfSet(getenv("XDG_RUNTIME_DIR"), podmanFile)),
		readAuthFile(podman, joinIfSet(xdg, podmanFile)))
}

// readAuthFile reads a file. A file that does not exist counts as empty.
func readAuthFile(source, path string) authFile {
	data, err := os.ReadFile(path)
	isMissing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if err != nil && !isMissing {
		return authFile{source: source, problem: "cannot be read"}
	}
	return parseAuthFile(source, data)
}

func parseAuthFile(source string, data []byte) authFile {
	file := authFile{source: source}
	if len(bytes.TrimSpace(data)) == 0 {
		return file
	}
	if json.Unmarshal(data, &file) != nil {
		return authFile{source: source, problem: "is malformed"}
	}
	return file
}

// parsePullSecret reads a .dockerconfigjson, or a .dockercfg, which is the map of auths alone.
func parsePullSecret(data []byte) authFile {
	file := parseAuthFile("a pull Secret", data)
	if file.Auths == nil {
		_ = json.Unmarshal(data, &file.Auths) // If the data is not JSON, parseAuthFile has set file.problem.
	}
	return file
}

// configDirs returns ~/.docker and ~/.config, or what the environment puts in their place.
func configDirs(getenv func(string) string) (docker, xdg string) {
	home := cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
	docker = cmp.Or(getenv("DOCKER_CONFIG"), joinIfSet(home, ".docker"))
	xdg = cmp.Or(getenv("XDG_CONFIG_HOME"), joinIfSet(home, ".config"))
	return docker, xdg
}

// joinIfSet returns dir/name. If dir is "", as for an unset variable, it returns "". That path
// never exists, whereas name alone would be looked for in the working directory.
func joinIfSet(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// lookup returns the logins whose keys match a repository, most specific first. match is
// dockerMatch or kubeletMatch. An unusable file or entry gives a credential with a problem.
func (f authFile) lookup(host, repo string, match func(key, host, repo string) bool) []credential {
	if f.problem != "" {
		return []credential{{source: f.source, problem: f.problem}}
	}
	var found []credential
	for _, key := range slices.SortedFunc(maps.Keys(f.Auths), mostSpecificFirst) {
		if isWebLoginToken(key) || !match(key, host, repo) {
			continue
		}
		var auth authn.AuthConfig
		err := json.Unmarshal(f.Auths[key], &auth)
		if err != nil || !httpguts.ValidHeaderFieldValue(auth.RegistryToken) {
			found = append(found, credential{source: f.source, problem: "has a malformed entry"})
			continue
		}
		found = append(found, credential{source: f.source, auth: auth})
	}
	return found
}

// mostSpecificFirst sorts keys in reverse alphabetical order. That puts example.com/team before
// example.com, and a.example.com before *.example.com.
func mostSpecificFirst(a, b string) int {
	hostA, pathA := splitKey(a)
	hostB, pathB := splitKey(b)
	return cmp.Or(cmp.Compare(hostB, hostA), cmp.Compare(pathB, pathA), cmp.Compare(a, b))
}

// isWebLoginToken reports whether a key is one of the two that a web `docker login` stores beside
// the login for Docker Hub. Their tokens are not meant for the registry, and must not be sent.
func isWebLoginToken(key string) bool {
	return key == authn.DefaultAuthKey+"access-token" || key == authn.DefaultAuthKey+"refresh-token"
}

// splitKey returns the host and the repository prefix of a key. The key may be a URL, such as
// https://index.docker.io/v1/, whose API version is not part of the prefix.
func splitKey(key string) (host, prefix string) {
	key = strings.TrimPrefix(key, "https://")
	key = strings.TrimPrefix(key, "http://")
	host, prefix, _ = strings.Cut(key, "/")
	version, rest, _ := strings.Cut(prefix, "/")
	if version == "v1" || version == "v2" {
		prefix = rest
	}
	return canonicalHost(host), prefix
}

// dockerMatch reports whether a key of Docker's or Podman's file applies to a repository. The host
// must be the same. As in Podman, a key such as example.com/team applies only to that namespace.
// As in Docker, the path is ignored if the key is a URL.
func dockerMatch(key, host, repo string) bool {
	keyHost, namespace := splitKey(key)
	if keyHost != host {
		return false
	}
	if namespace == "" || strings.Contains(key, "://") {
		return true
	}
	return strings.HasPrefix(repo+"/", strings.TrimSuffix(namespace, "/")+"/")
}

// kubeletMatch reports whether a key of a pull Secret applies to a repository, by the kubelet's
// rules. Each label of the host is a glob, as in *.example.com. The port must be the same, and the
// key's path must be a prefix of the repository's.
func kubeletMatch(key, host, repo string) bool {
	keyHost, prefix := splitKey(key)
	if !strings.HasPrefix(repo, prefix) {
		return false
	}
	if keyHost == host {
		return true
	}
	// The dots become slashes, because the * of path.Match stops at a slash.
	glob, keyPort, _ := strings.Cut(strings.ReplaceAll(keyHost, ".", "/"), ":")
	labels, port, _ := strings.Cut(strings.ReplaceAll(host, ".", "/"), ":")
	matched, _ := path.Match(glob, labels) // A malformed glob matches nothing.
	return matched && keyPort == port
}
