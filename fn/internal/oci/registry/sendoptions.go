package registry

// sendOptions holds what differs between kinds of request: the largest response that is accepted,
// the time-out, the retries, and the wording of errors.
type sendOptions struct {
	// maxBytes is the size of the largest response body that is accepted.
	maxBytes int64
	// noAttemptTimeout lets one attempt take all of the caller's time. It is for large responses.
	noAttemptTimeout bool
	// toTokenService says that the request goes to the registry's token service, and not to the
	// registry itself.
	toTokenService bool
	// retryOnlyAfterPause repeats the request only if the server has asked the client to wait.
	retryOnlyAfterPause bool
	// schemeFromURL says that a URL from the user chooses between HTTP and HTTPS. For a registry,
	// the ping makes that choice. The two cases need different remedies if the server has no HTTPS.
	schemeFromURL bool
}

const (
	// maxManifestSize is the size of manifest that the OCI distribution specification asks clients to accept.
	maxManifestSize = 4 << 20
	// maxBlobSize is the limit for a signature or an image's config.
	maxBlobSize = 16 << 20
	// maxTagPageSize is large because some registries describe every manifest beside the tags.
	maxTagPageSize = 32 << 20
)

var (
	// defaultSendOptions are for pings, manifests and lists of referrers.
	defaultSendOptions = sendOptions{maxBytes: maxManifestSize}
	blobSendOptions    = sendOptions{maxBytes: maxBlobSize}
	tagsSendOptions    = sendOptions{maxBytes: maxTagPageSize, noAttemptTimeout: true}
	tokenSendOptions   = sendOptions{maxBytes: maxManifestSize, toTokenService: true}
	// batchTokenSendOptions are for a token that covers several repositories. A token service may
	// reject such a request with a server error, so server errors are not retried.
	batchTokenSendOptions = sendOptions{maxBytes: maxManifestSize, toTokenService: true, retryOnlyAfterPause: true}
)

// serverName returns the name that error messages give to the server of a request.
func (h *host) serverName(options sendOptions) string {
	if options.toTokenService {
		return "the token service of " + h.Name
	}
	return h.Name
}
