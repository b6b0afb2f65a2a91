package registry

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
)

// errLocal does not give the address, since that would tell what a name resolves to here.
var errLocal = errorf(Unreachable, "the look-up leads to a loopback or link-local address; if that is meant, name the host and its port in the policy's `registries`")

// guard keeps a client away from this machine and its link, except for the hosts
// that it trusts. Redirects and token requests pass through it like any other.
type guard struct {
	*http.Transport
	trusted []string
}

// guardedKey marks the context of a request whose connection refuseLocal has to judge.
type guardedKey struct{}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if g.trusts(req.URL) {
		return g.Transport.RoundTrip(req)
	}
	proxy, err := g.Proxy(req)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return g.Transport.RoundTrip(req.WithContext(context.WithValue(req.Context(), guardedKey{}, true)))
	}
	// The proxy itself may well be on loopback. It resolves the name, so only an
	// address that is written out can be judged.
	ip, _ := netip.ParseAddr(req.URL.Hostname())
	if isLocal(ip) {
		return nil, errLocal
	}
	return g.Transport.RoundTrip(req)
}

func (g guard) trusts(u *url.URL) bool {
	return slices.ContainsFunc(g.trusted, func(host string) bool {
		return sameOrigin(u, &url.URL{Scheme: u.Scheme, Host: host})
	})
}

// refuseLocal is a net.Dialer's ControlContext. It sees each address after the name
// has been resolved, so a name cannot change its address between check and use.
func refuseLocal(ctx context.Context, _, address string, _ syscall.RawConn) error {
	if ctx.Value(guardedKey{}) == nil {
		return nil
	}
	to, err := netip.ParseAddrPort(address)
	if err != nil || isLocal(to.Addr()) {
		return errLocal
	}
	return nil
}

// isLocal reports whether an address is on this machine or its link, where clouds
// serve their credentials. Dialling an unspecified address reaches this machine.
func isLocal(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	return ip.IsLoopback() || ip.IsLinkLocalUnicast() || ip.IsUnspecified()
}
