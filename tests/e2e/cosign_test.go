//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"berth.fn/berth/tests/harness"
)

func TestCosign(t *testing.T) {
	harness.Need(t, "cosign")
	cosign := newWorkspace(t, []string{"COSIGN_PASSWORD=", "HOME=" + t.TempDir()}, nil)
	trusting := func(name string) files {
		cosign.Run(t, "cosign", "generate-key-pair", "--output-key-prefix", name)
		key := cosign.snapshot(t)[name+".pub"]
		return files{"berth.yaml": policy("", fmt.Sprintf(`verify: [{match: "*", publicKey: %q}]`, key))}
	}
	publisher, stranger := trusting("publisher"), trusting("stranger")

	for _, layout := range []struct {
		name   string
		flags  []string
		suffix string // of the tag under which this registry files the signature
	}{
		{name: "bundle"},
		{name: "tag", flags: []string{"--new-bundle-format=false"}, suffix: ".sig"},
	} {
		t.Run(layout.name, func(t *testing.T) {
			registry := startRegistry(t)
			signed, unsigned := registry.push(t, "shop/web:1", "linux/amd64", "linux/arm64"), registry.push(t, "shop/web:2")
			// Without the last two flags, cosign dials Sigstore's public services.
			sign := []string{"sign", "-y", "--key", "publisher.key", "--use-signing-config=false", "--tlog-upload=false"}
			cosign.Run(t, "cosign", append(append(sign, layout.flags...), signed.byDigest())...)
			tags := cosign.Run(t, "crane", "ls", registry.host+"/shop/web").Stdout
			wantText(t, tags, strings.Replace(signed.digest, ":", "-", 1)+layout.suffix+"\n")

			w := newWorkspace(t, nil, publisher)
			w.write(t, files{"app.yaml": deployment(unsigned.name)})
			wantText(t, w.fail(t, "berth", "render", "."), "Unverified", "no signature")

			w.write(t, files{"app.yaml": deployment(signed.name)})
			wantApplied(t, w.Run(t, "berth", "render", ".").Stdout, signed.pin())

			w.write(t, stranger)
			wantText(t, w.fail(t, "berth", "render", "."), "Unverified", "another key")

			// The lock's proof stands in for the registry, for that key only.
			w.write(t, publisher)
			w.Run(t, "berth", "lock", ".")
			registry.stop()
			wantApplied(t, w.Run(t, "berth", "render", "--offline", ".").Stdout, signed.pin())
			w.write(t, stranger)
			wantText(t, w.fail(t, "berth", "render", "--offline", "."), "Unverified")
		})
	}
}
