package helm

import (
	"context"
	"net/url"
	"os"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/render/child"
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
	// Each line is like HELM_REGISTRY_CONFIG="/home/me/.config/helm/registry/config.json".
	for line := range strings.Lines(string(variables)) {
		variable, quoted, _ := strings.Cut(strings.TrimSpace(line), "=")
		file := strings.Trim(quoted, `"`)
		switch variable {
		case "HELM_REGISTRY_CONFIG":
			found.registryFile = file
		case "HELM_REPOSITORY_CONFIG":
			text, _ := os.ReadFile(file)
			_ = yaml.Unmarshal(text, found)
		}
	}
	return found
}

// forRepository returns the login that a repository's URL holds, or else the one that Helm has for it.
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
