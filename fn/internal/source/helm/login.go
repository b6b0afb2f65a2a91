package helm

import (
	"context"
	"net/url"
	"os"
	"strings"
	"time"

	dockerconfig "github.com/docker/cli/cli/config"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/source/child"
)

// logins are those that `helm repo add` and `helm registry login` have stored.
type logins struct {
	Repositories []repositoryLogin `json:"repositories"`
	// registryFile has the format of Docker's config.json.
	registryFile string
}

// repositoryLogin is an entry of Helm's repositories.yaml.
type repositoryLogin struct {
	URL                string `json:"url"`
	Username           string `json:"username"`
	Password           string `json:"password"`
	CertFile           string `json:"certFile"`
	KeyFile            string `json:"keyFile"`
	CAFile             string `json:"caFile"`
	PassCredentialsAll bool   `json:"pass_credentials_all"`
}

// readLogins asks Helm where its files are. Without them, access is anonymous,
// and a repository that needs a login says so.
func (c *Client) readLogins() *logins {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	program, _ := c.program()
	variables, _, _ := child.Output(ctx, program, []string{"env"}, nil)
	found := &logins{}
	for line := range strings.Lines(string(variables)) {
		variable, quoted, _ := strings.Cut(strings.TrimSpace(line), "=")
		switch file := strings.Trim(quoted, `"`); variable {
		case "HELM_REGISTRY_CONFIG":
			found.registryFile = file
		case "HELM_REPOSITORY_CONFIG":
			text, _ := os.ReadFile(file)
			_ = yaml.Unmarshal(text, found)
		}
	}
	return found
}

func (l *logins) forRepository(address *url.URL) repositoryLogin {
	if password, ok := address.User.Password(); ok {
		return repositoryLogin{Username: address.User.Username(), Password: password}
	}
	for _, login := range l.Repositories {
		if strings.TrimSuffix(login.URL, "/") == strings.TrimSuffix(address.String(), "/") {
			return login
		}
	}
	return repositoryLogin{}
}

// keychain falls back to Docker's logins, as Helm does.
func (l *logins) keychain() authn.Keychain { return authn.NewMultiKeychain(l, authn.DefaultKeychain) }

// Resolve implements authn.Keychain.
func (l *logins) Resolve(target authn.Resource) (authn.Authenticator, error) {
	file, err := os.Open(l.registryFile)
	if err != nil {
		return authn.Anonymous, nil // Nobody has logged in.
	}
	defer file.Close()
	stored, err := dockerconfig.LoadFromReader(file)
	if err != nil {
		return authn.Anonymous, nil // The registry's refusal names the remedy, which is to log in again.
	}
	host := target.RegistryStr()
	if host == name.DefaultRegistry {
		host = authn.DefaultAuthKey
	}
	login, _ := stored.GetAuthConfig(host)
	if login.Username == "" && login.IdentityToken == "" {
		return authn.Anonymous, nil
	}
	return authn.FromConfig(authn.AuthConfig{Username: login.Username, Password: login.Password, IdentityToken: login.IdentityToken}), nil
}
