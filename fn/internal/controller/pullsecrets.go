package controller

// This file reads from the cluster the credentials with which the kubelet would pull a workload's
// images, so that berth can look those images up with the same.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
)

// maxPullSecrets bounds the requests to the API server that one workload can cause.
const maxPullSecrets = 64

// reader is the part of apiServer that reads Secrets and ServiceAccounts.
type reader interface {
	read(ctx context.Context, plural, namespace, name string, into runtime.Object) error
}

// pullSecrets is the content of one workload's pull Secrets.
type pullSecrets struct {
	// configs holds the Docker config of each usable Secret.
	configs [][]byte
	// problems says why any other Secret was not usable.
	problems []string
}

// readPullSecrets reads the named pull Secrets, and then those of a service account. account may be
// "". Like the kubelet, it skips a Secret that it cannot use, since the image may be public.
func readPullSecrets(ctx context.Context, api reader, namespace, account string, names []string) pullSecrets {
	if deadline, ok := ctx.Deadline(); ok {
		// An API server that does not answer must leave time to ask the registry.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	var s pullSecrets
	if account != "" {
		var stored corev1.ServiceAccount
		if err := api.read(ctx, "serviceaccounts", namespace, account, &stored); err != nil {
			s.noteUnread("service account", account, err)
		} else {
			names = slices.Concat(names, pullSecretNamesOf(&stored))
		}
	}
	names = distinctNames(names)
	if len(names) > maxPullSecrets {
		names = names[:maxPullSecrets]
		s.problems = append(s.problems, fmt.Sprintf("only the first %d pull Secrets are read", maxPullSecrets))
	}
	for _, name := range names {
		var secret corev1.Secret
		if err := api.read(ctx, "secrets", namespace, name, &secret); err != nil {
			s.noteUnread("pull Secret", name, err)
		} else {
			s.add(name, &secret)
		}
	}
	return s
}

// distinctNames drops empty and repeated names, and keeps the order of the others.
func distinctNames(names []string) []string {
	var distinct []string
	seen := map[string]bool{}
	for _, name := range names {
		if name != "" && !seen[name] {
			seen[name] = true
			distinct = append(distinct, name)
		}
	}
	return distinct
}

func (s *pullSecrets) add(name string, secret *corev1.Secret) {
	switch secret.Type {
	case corev1.SecretTypeDockerConfigJson:
		s.configs = append(s.configs, secret.Data[corev1.DockerConfigJsonKey])
	case corev1.SecretTypeDockercfg:
		s.configs = append(s.configs, secret.Data[corev1.DockerConfigKey])
	default:
		s.problems = append(s.problems, fmt.Sprintf("the pull Secret %q is not of type %s", name, corev1.SecretTypeDockerConfigJson))
	}
}

func (s *pullSecrets) noteUnread(what, name string, err error) {
	if apierrors.IsNotFound(err) {
		s.problems = append(s.problems, fmt.Sprintf("the %s %q does not exist", what, name))
	} else {
		s.problems = append(s.problems, fmt.Sprintf("the %s %q cannot be read: %v", what, name, err))
	}
}

// fingerprint returns a hash of the credentials, which identifies them in a cache without holding them.
func (s *pullSecrets) fingerprint() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", s.configs))
	return string(sum[:])
}
