package registry

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
)

// CertificateFiles names PEM files for one server. Each may be "".
type CertificateFiles struct {
	// CA holds authorities to trust besides the system's and the caBundle. Whatever in it is no
	// certificate is skipped, and the server may then be reported as not trusted.
	CA string
	// Cert and Key are a client certificate. Key is read only if Cert is set.
	Cert, Key string
}

// certificates holds the TLS material for one server.
type certificates struct {
	// authorities are the certificates to trust besides the system's, in PEM.
	authorities string
	// client holds the certificates to offer if the server asks for one.
	client []tls.Certificate
}

func (f CertificateFiles) read() (certificates, error) {
	var found certificates
	if f.CA != "" {
		pem, err := os.ReadFile(f.CA)
		if err != nil {
			return found, err
		}
		found.authorities = string(pem)
	}
	if f.Cert != "" {
		pair, err := tls.LoadX509KeyPair(f.Cert, f.Key)
		if err != nil {
			return found, err
		}
		found.client = []tls.Certificate{pair}
	}
	return found, nil
}

// loadTLSConfig returns the host's TLS settings. They combine the given certificates, the host's
// caBundle, and the files in Docker's and Podman's folders certs.d/HOST.
func (h *host) loadTLSConfig(given certificates) *tls.Config {
	all := given
	all.authorities += "\n" + h.CABundle
	docker, xdg := configDirs(h.opts.Getenv)
	for _, base := range []string{docker, joinIfSet(xdg, "docker"), joinIfSet(xdg, "containers"), "/etc/docker", "/etc/containers"} {
		if base != "" {
			all.addFolder(filepath.Join(base, "certs.d", h.Name))
		}
	}

	config := &tls.Config{Certificates: all.client}
	if strings.TrimSpace(all.authorities) == "" {
		return config
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(all.authorities))
	config.RootCAs = roots
	return config
}

// addFolder reads NAME.crt as an authority, and NAME.cert with NAME.key as a client certificate.
// It ignores all errors, because the folder need not exist, and often only root may read the
// files in /etc.
func (c *certificates) addFolder(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		file := filepath.Join(dir, entry.Name())
		switch filepath.Ext(file) {
		case ".crt":
			pem, _ := os.ReadFile(file)
			c.authorities += "\n" + string(pem)
		case ".cert":
			pair, err := tls.LoadX509KeyPair(file, strings.TrimSuffix(file, ".cert")+".key")
			if err == nil {
				c.client = append(c.client, pair)
			}
		}
	}
}
