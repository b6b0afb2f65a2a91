package controller

// The API server calls a webhook over HTTPS, and trusts the authority in the webhook's caBundle.
// Without --cert-dir, the controller makes both itself, with the rotator of the library
// cert-controller. The rotator keeps a CA and a certificate in a Secret that all replicas share,
// renews them, and fills in the caBundle.

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"berth.fn/berth/fn/internal/problem"
)

const certificateSecret = controllerName + "-tls"

// rotatedCertificate is the current certificate from the rotator's Secret. The Secret is watched
// and not mounted, because a mounted Secret is a minute or more behind.
type rotatedCertificate struct {
	current atomic.Pointer[tls.Certificate]
	// dir gets a copy of the certificate, because the rotator waits for that file before it reports ready.
	dir string
	// trusted is closed once the webhook's caBundle is filled in.
	trusted chan struct{}
}

// addCertificateRotator adds the rotator to the manager, and returns the certificate that it will
// fill in once the manager runs. The caller must remove the temporary folder in the result's dir.
func addCertificateRotator(ctx context.Context, mgr manager.Manager, namespace string) (*rotatedCertificate, error) {
	secret := client.ObjectKey{Namespace: namespace, Name: certificateSecret}
	if err := mgr.GetAPIReader().Get(ctx, secret, new(corev1.Secret)); err != nil {
		return nil, problem.Errorf("reading the Secret %s for the certificate: %w", secret, err).Fix("apply deploy/ first, or give --cert-dir")
	}
	informer, err := mgr.GetCache().GetInformer(ctx, new(corev1.Secret))
	if err != nil {
		return nil, err
	}
	c := &rotatedCertificate{trusted: make(chan struct{})}
	c.dir, err = os.MkdirTemp("", controllerName+"-")
	if err != nil {
		return nil, err
	}
	_, err = informer.AddEventHandler(onChange(c.load))
	if err != nil {
		return nil, err
	}
	err = rotator.AddRotator(mgr, &rotator.CertRotator{
		SecretKey:      secret,
		CertDir:        c.dir,
		CAName:         controllerName + "-ca",
		CAOrganization: "berth",
		DNSName:        controllerName + "." + namespace + ".svc",
		Webhooks:       []rotator.WebhookInfo{{Name: controllerName, Type: rotator.Mutating}},
		FieldOwner:     controllerName,
		IsReady:        c.trusted,
	})
	return c, err
}

// load is called for each Secret in the controller's namespace. It takes the certificate from the
// rotator's Secret, which is empty until the rotator has filled it.
func (c *rotatedCertificate) load(secret *corev1.Secret) {
	if secret.Name != certificateSecret || secret.Data == nil {
		return
	}
	if err := c.store(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err != nil {
		slog.Error("cannot load the certificate", "secret", secret.Name, "error", err)
	}
}

// store makes a certificate the current one, and writes the copy that the rotator waits for.
func (c *rotatedCertificate) store(certificate, key []byte) error {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return err
	}
	c.current.Store(&pair)
	return os.WriteFile(filepath.Join(c.dir, corev1.TLSCertKey), certificate, 0o600)
}

// configureTLS makes a TLS server use the current certificate.
func (c *rotatedCertificate) configureTLS(config *tls.Config) {
	config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair := c.current.Load()
		if pair == nil {
			return nil, errors.New("the certificate has not been made yet")
		}
		return pair, nil
	}
}
