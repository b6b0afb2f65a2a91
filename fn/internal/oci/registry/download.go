package registry

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"berth.fn/berth/fn/internal/api/report"
)

// Download asks for a file on a web server, such as the index.yaml of a chart repository.
type Download struct {
	URL      *url.URL
	MaxBytes int64
	// AllowHTTP allows plain HTTP even if the host is neither insecure nor on loopback.
	AllowHTTP bool
	// Username and Password are sent to the URL's origin, and to no other that it redirects to.
	Username, Password string
	Certificates       CertificateFiles
}

// ErrCertificateFile is the error of a Download whose Certificates cannot be read.
var ErrCertificateFile = errorf(report.Unreachable, "a certificate file cannot be read").fix("check its path and its content")

// Download fetches a file with the TLS settings, throttle and retries of its host. It has no
// time-out but the deadline of ctx, and sends none of the credentials for registries.
//
// An error is a *problem.Error that wraps an *Error. That has a Status if the server refused the request.
func (c *Client) Download(ctx context.Context, d Download) ([]byte, error) {
	fromFiles, err := d.Certificates.read()
	if err != nil {
		return nil, ErrCertificateFile.Problem()
	}
	h := c.findOrAddHost(hostKey{name: canonicalHost(d.URL.Host), allowHTTP: d.AllowHTTP, files: d.Certificates}, fromFiles)
	body, err := h.download(ctx, d)
	if err != nil {
		return nil, h.asError(ctx, err).Problem()
	}
	return body, nil
}

func (h *host) download(ctx context.Context, d Download) ([]byte, error) {
	if !h.allowsScheme(d.URL) {
		return nil, errorf(report.Unreachable, "%s would be asked over plain HTTP", h.Name).fix(insecureRemedy)
	}
	req := &http.Request{Method: http.MethodGet, URL: d.URL, Header: http.Header{}}
	if d.Username != "" {
		req.SetBasicAuth(d.Username, d.Password)
	}
	resp, err := h.sendWithRetries(req.WithContext(ctx), sendOptions{maxBytes: d.MaxBytes, noAttemptTimeout: true, schemeFromURL: true})
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, h.unexpectedStatus(resp.StatusCode)
	}
	return io.ReadAll(resp.Body) // The body is in memory already, and host.send has limited it to d.MaxBytes.
}
