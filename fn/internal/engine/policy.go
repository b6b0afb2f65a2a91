package engine

import (
	"fmt"

	"berth.fn/berth/fn/internal/config"
	"berth.fn/berth/fn/internal/report"
	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/signature"
)

// Policy is a policy that is ready to run.
type Policy struct {
	*config.WorkloadPolicy
	// verifiers has an entry for each of spec.verify.
	verifiers []*signature.Verifier
}

// Load is config.Load, and also reads the policy's keys and trust roots. Where
// there are results, the policy must not be run.
func Load(doc *resource.Resource, items []*resource.Resource) (*Policy, report.Results) {
	loaded, results := config.Load(doc, items)
	p := &Policy{WorkloadPolicy: loaded}
	for i, v := range p.Spec.Verify {
		signer, field := signature.Signer{PublicKey: v.PublicKey}, "publicKey"
		if k := v.Keyless; k != nil {
			signer, field = signature.Signer{Issuer: k.Issuer, Subject: k.Subject, SubjectRegexp: k.SubjectRegexp, TrustedRoot: k.TrustedRoot}, "keyless"
		}
		verifier, err := signature.New(signer)
		if entry := fmt.Sprintf("spec.verify[%d]", i); err != nil && !results.Concern(entry) {
			results.Errorf(report.InvalidConfig, p.Place(entry+"."+field), "%v", err)
		}
		p.verifiers = append(p.verifiers, verifier)
	}
	return p, results
}
