package signature

// A trusted root lists the certificate authorities (Fulcio), transparency logs (Rekor) and
// timestamp authorities that a keyless signature may rely on.

import (
	"context"
	"crypto/x509"
	"slices"

	"github.com/sigstore/sigstore-go/pkg/root"

	"berth.fn/berth/fn/internal/problem"
)

// rootFunc returns a trusted root. It is a function so that Sigstore's public root is downloaded
// only when a signature needs it.
type rootFunc func(context.Context) (*root.TrustedRoot, error)

// parseTrustedRoot parses a trusted_root.json. It refuses a root with which no signature could pass.
func parseTrustedRoot(text []byte) (*root.TrustedRoot, error) {
	trusted, err := root.NewTrustedRootFromJSON(text)
	switch {
	case err != nil:
		return nil, problem.Errorf("trustedRoot is not a Sigstore trusted root (%s)", printable(err.Error())).
			Fix("paste the text of trusted_root.json, which `cosign trusted-root create` writes")
	case len(trusted.FulcioCertificateAuthorities()) == 0:
		return nil, problem.Errorf("trustedRoot lists no certificate authority").
			Fix("add the one that certifies the signer")
	case len(trusted.RekorLogs()) == 0 && len(trusted.TimestampingAuthorities()) == 0:
		return nil, problem.Errorf("trustedRoot lists no transparency log and no timestamp authority").
			Fix("add one, to prove when a signature was made")
	}
	return trusted, nil
}

// linkedRoot is a trusted root plus the intermediate certificates that came with one signature.
// They may complete a chain from the signer's certificate to one of the root's authorities. They
// add no trust, because every chain still has to end at such an authority.
type linkedRoot struct {
	*root.TrustedRoot
	intermediates []*x509.Certificate
}

// FulcioCertificateAuthorities returns the root's authorities with the intermediates added. It
// copies them, because other signatures are checked against the same root.
func (r linkedRoot) FulcioCertificateAuthorities() []root.CertificateAuthority {
	authorities := slices.Clone(r.TrustedRoot.FulcioCertificateAuthorities())
	for i, authority := range authorities {
		if fulcio, ok := authority.(*root.FulcioCertificateAuthority); ok {
			linked := *fulcio
			linked.Intermediates = slices.Concat(fulcio.Intermediates, r.intermediates)
			authorities[i] = &linked
		}
	}
	return authorities
}
