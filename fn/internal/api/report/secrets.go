package report

// A chart can put a value from a Secret anywhere: into an image, a name or a key. So the values
// are noted where the Secret is read, in resource.Resource.Secrets. This file applies that mark to
// all that a result takes from such a resource: the arguments of its cause and its remedy, its
// advice, and the names in its place.

import (
	"strings"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Secrets returns the values that nothing about the place may show. It is nil if there are none.
func (p Place) Secrets() *resource.Secrets {
	if p.Resource == nil {
		return nil
	}
	return p.Resource.Secrets
}

// Shown returns the place as it may be printed. Use the place itself for all else, such as
// selecting it.
func (p Place) Shown() Place {
	secrets := p.Secrets()
	if secrets == nil {
		return p
	}
	// The name and the fields of a HelmRelease stand in a file, for anyone to read.
	if p.Resource.Release != nil {
		p.Resource = withHiddenName(p.Resource, secrets)
		p.Field = secrets.Hide(p.Field)
	}
	if p.Embedded != nil {
		p.Embedded = withHiddenName(p.Embedded, secrets)
	}
	p.Container = secrets.Hide(p.Container)
	p.Part = secrets.Hide(p.Part)
	return p
}

func withHiddenName(r *resource.Resource, secrets *resource.Secrets) *resource.Resource {
	hidden := *r
	hidden.APIVersion = secrets.Hide(r.APIVersion)
	hidden.Kind = secrets.Hide(r.Kind)
	hidden.Namespace = secrets.Hide(r.Namespace)
	hidden.Name = secrets.Hide(r.Name)
	return &hidden
}

// withoutSecrets hides the place's secrets in the arguments of a cause and a remedy.
func (p Place) withoutSecrets(e *problem.Error) *problem.Error {
	secrets := p.Secrets()
	if secrets == nil {
		return e
	}
	return e.Hiding(func(argument string) string {
		return strings.ReplaceAll(secrets.Hide(argument), `"`+resource.Hidden+`"`, "text from a Secret")
	})
}

// holdsSecret reports whether any key or scalar in some YAML shows one of the secrets.
func holdsSecret(n *yamledit.Node, secrets *resource.Secrets) bool {
	shows := func(text string) bool {
		unescaped := strings.ReplaceAll(text, `\`, "") // A selector has a name as a regular expression.
		return secrets.Hide(text) != text || secrets.Hide(unescaped) != unescaped
	}
	for key, value := range n.Fields() {
		if shows(key) || holdsSecret(value, secrets) {
			return true
		}
	}
	for _, item := range n.Items() {
		if holdsSecret(item, secrets) {
			return true
		}
	}
	return shows(n.Text())
}
