package registry

// The controller looks up images that other people write. An image's name, a redirect or a token
// service could thus aim it at its own machine, or at the link-local address where a cloud serves
// credentials. With Options.Guarded, the two halves of this file prevent that:
//
//  1. guard, an http.RoundTripper, marks the context of each request to a host that is not trusted.
//  2. refuseLocal, a hook of the dialer, sees that mark and checks the IP address before connecting.

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"

	"berth.fn/berth/fn/internal/api/report"
)

// errLocal is the error for a refused address. It leaves the address out, which would tell the
// image's author what a name resolves to on this machine.
var errLocal = errorf(report.Unreachable, "the look-up leads to a loopback or link-local address").
	fix("if that is meant, name the host and its port in the policy's `registries`")

// guard keeps a client away from loopback and link-local addresses, except for trusted hosts.
// Redirects and token requests pass through it like any other request.
type guard struct {
	// Transport must dial through a net.Dialer whose ControlContext is refuseLocal, or direct
	// connections go unchecked. Its Proxy must not be nil. host.newTransport meets both
	// requirements as long as Options.Dial is left to its default.
	*http.Transport
	// trusted lists hosts, each with its port unless that is the scheme's default.
	trusted []string
}

// checkAddressKey is the context key that tells refuseLocal to check a request's connection.
type checkAddressKey struct{}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if g.trusts(req.URL) {
		return g.Transport.RoundTrip(req)
	}
	proxy, err := g.Proxy(req)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		checked := context.WithValue(req.Context(), checkAddressKey{}, true)
		return g.Transport.RoundTrip(req.WithContext(checked))
	}
	// The connection goes to the proxy, which is allowed to be on loopback, so it is not checked.
	// The proxy resolves names itself. Only a URL with an IP address in it can be refused here.
	if isLocalLiteral(req.URL.Hostname()) {
		return nil, errLocal
	}
	return g.Transport.RoundTrip(req)
}

// trusts reports whether a URL has the host and the port of a trusted entry.
func (g guard) trusts(u *url.URL) bool {
	return slices.ContainsFunc(g.trusted, func(host string) bool {
		return sameOrigin(u, &url.URL{Scheme: u.Scheme, Host: host})
	})
}

// refuseLocal is a net.Dialer's ControlContext. It checks only the connections that guard has
// marked. The dialer calls it with the resolved IP address, so a name cannot change its address
// between the check and the connection. An address that cannot be parsed is refused.
func refuseLocal(ctx context.Context, _, address string, _ syscall.RawConn) error {
	if ctx.Value(checkAddressKey{}) == nil {
		return nil
	}
	to, err := netip.ParseAddrPort(address)
	if err != nil || isLocal(to.Addr()) {
		return errLocal
	}
	return nil
}

// isLocalLiteral reports whether a URL's host name is an IP address that isLocal.
func isLocalLiteral(hostname string) bool {
	ip, err := netip.ParseAddr(hostname)
	if err != nil {
		return false // It is a DNS name.
	}
	return isLocal(ip)
}

// isLocal reports whether an address is loopback, link-local or unspecified. An unspecified
// address, such as 0.0.0.0, counts because dialling it reaches this machine.
func isLocal(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	return ip.IsLoopback() || ip.IsLinkLocalUnicast() || ip.IsUnspecified()
}
