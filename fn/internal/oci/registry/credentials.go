package registry

// This file lists the logins to try for a repository. They come from these sources, in this order:
//
//  1. the workload's pull Secrets
//  2. the files given to AddAuthFile
//  3. DOCKER_AUTH_CONFIG, and Docker's and Podman's files
//  4. anonymous access

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
)

// credentialsLifetime is how long the content of the files and the answers of credential helpers are cached.
const credentialsLifetime = time.Minute

// credential is a login to try, or else the reason why a source has given none. The zero value
// stands for anonymous access.
type credential struct {
	auth authn.AuthConfig
	// source is what messages call the origin of the login, such as "Docker's config".
	source string
	// problem follows source in a message, as in "is malformed".
	problem string
	// timedOutAfter is the time that a credential helper was given, if it did not answer.
	timedOutAfter time.Duration
}

func (c credential) isAnonymous() bool { return c.source == "" }

// isBroken reports whether the source has given a problem instead of a login.
func (c credential) isBroken() bool { return c.problem != "" }

// AddAuthFile makes the repository try the logins in a file before Docker's and Podman's. The
// file has the format of Docker's config.json, and need not exist. source names it in messages.
func (r *Repository) AddAuthFile(source, path string) {
	r.addedAuthFiles = append(r.addedAuthFiles, readAuthFile(source, path))
}

// credentials yields each distinct login once, and anonymous access last. It also yields the
// sources that are broken, so that an error can name them. A credential helper is run only when
// its turn comes.
//
// authn.DefaultKeychain is not used, because it stops at the first config file and cannot
// interrupt a credential helper.
func (r *Repository) credentials(ctx context.Context) iter.Seq[credential] {
	return func(yield func(credential) bool) {
		// A source that has nothing yields an empty login. Counting that as tried keeps anonymous access last.
		tried := []authn.AuthConfig{{}}
		for cred := range r.storedCredentials(ctx) {
			if !cred.isBroken() && slices.Contains(tried, cred.auth) {
				continue
			}
			tried = append(tried, cred.auth)
			if !yield(cred) {
				return
			}
		}
		yield(credential{})
	}
}

// storedCredentials yields what each source has for the repository, repeats included.
func (r *Repository) storedCredentials(ctx context.Context) iter.Seq[credential] {
	return func(yield func(credential) bool) {
		h := r.host
		// The credential helpers that a pull Secret names are never run, because a manifest must not start programs.
		for _, secret := range r.secrets {
			for _, cred := range parsePullSecret(secret).lookup(h.Name, r.path, kubeletMatch) {
				if !yield(cred) {
					return
				}
			}
		}
		// The only possible error is the end of ctx, which the caller notices itself.
		machineFiles, _ := computeOnce(ctx, &h.authFiles, struct{}{}, credentialsLifetime, func() ([]authFile, error) {
			return loadAuthFiles(h.opts.Getenv), nil
		})
		for _, file := range slices.Concat(r.addedAuthFiles, machineFiles) {
			if !yield(h.askCredentialHelper(ctx, file)) {
				return
			}
			for _, cred := range file.lookup(h.Name, r.path, dockerMatch) {
				if !yield(cred) {
					return
				}
			}
		}
	}
}
