package gitops

import (
	"io/fs"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Cluster is an entry point, which no deployer deploys, with all that its deployers lead to. It has
// the objects as they are built and applied, and the stand-ins that the policy assumes. Nothing here
// asks a live cluster. It is safe for concurrent use.
type Cluster interface {
	// Root returns the top folder of the repository, absolute and free of links.
	Root() string
	// Checkout returns the repository's URLs and branch.
	Checkout() Checkout
	// HasFolder reports whether berth reads a folder. The path is relative to Root.
	HasFolder(path string) bool
	// FS returns the files below Root. It follows no link that leads out of there.
	FS() fs.FS
	// Paths returns those of all files in FS, sorted.
	Paths() []string
	// Objects returns the objects of a kind.
	Objects(kind Kind) []*resource.Resource
	// ObjectsAt returns those of them that go to the Server of a Destination.
	ObjectsAt(server string, kind Kind) []*resource.Resource
	// Unlisted returns the objects of a kind in the manifests that no kustomization lists, whichever
	// cluster they are for. Somebody may apply those by hand.
	Unlisted(kind Kind) []*resource.Resource
	// Find returns the object that a reference means. It returns several if they differ.
	Find(ref Reference) []*resource.Resource
}

// Destination is a cluster that a unit is deployed to.
type Destination struct {
	Cluster
	// Deployer is the object that deploys the unit there. It is nil for an entry point.
	Deployer *resource.Resource
	// Apply is that of the Deployer's Target.
	Apply func(built *resource.Resource) *resource.Resource
	// RepeatsHooks is that of the Target too.
	RepeatsHooks bool
	// Server names the API server that gets the unit. It is empty for that of the entry point.
	Server string
}

// Reference names an object. Namespace is empty if it is not known.
type Reference struct{ Group, Kind, Namespace, Name string }

// String returns Kind/name, or Kind/namespace/name.
func (ref Reference) String() string {
	return (&resource.Resource{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}).String()
}

// Among returns the objects that the reference means among some of its kind and name. Those that
// differ in nothing but their metadata count once.
func (ref Reference) Among(candidates []*resource.Resource) []*resource.Resource {
	var best []*resource.Resource
	highest := 0
	for _, r := range candidates {
		if r.Group != ref.Group || r.IsLocal() || !r.MayBeIn(ref.Namespace) {
			continue
		}
		rank := ref.rank(r)
		if rank > highest {
			best = nil
			highest = rank
		}
		isRepeat := slices.ContainsFunc(best, func(other *resource.Resource) bool { return sameContent(r, other) })
		if rank == highest && !isRepeat {
			best = append(best, r)
		}
	}
	return best
}

// rank is higher for the better candidate. A stand-in takes the place of an encrypted object, and
// of no other. An object without a namespace gets one as it is applied, so it fits any, but less well.
func (ref Reference) rank(r *resource.Resource) int {
	const encrypted, assumed, readable, inNamespace = 2, 4, 6, 1
	rank := readable
	if r.Assumed {
		rank = assumed
	} else if IsEncrypted(r) {
		rank = encrypted
	}
	if r.Namespace == ref.Namespace {
		rank += inNamespace
	}
	return rank
}

func sameContent(a, b *resource.Resource) bool {
	return yamledit.Equal(a.Node.With("metadata", nil), b.Node.With("metadata", nil))
}

// Ambiguous returns the problem that a cluster has several objects for the reference, which differ.
func (ref Reference) Ambiguous(found []*resource.Resource) *problem.Error {
	differs := problem.Errorf("%s differs between %s and %s", ref, found[0].File, found[1].File)
	if found[0].Assumed {
		return differs.Fix("give each stand-in the folder of its cluster, as with the annotation berth.fn/cluster: clusters/prod")
	}
	return differs.Fix("deploy only one of them to a cluster")
}

// StandInName returns the name of a stand-in for the object. It has no hash, since that of a generated
// Secret changes with each encryption.
func (ref Reference) StandInName() string {
	return (&resource.Resource{Group: ref.Group, Kind: ref.Kind, Name: ref.Name}).NameWithoutHash()
}

// StandIn returns a problem with the remedy that the policy assumes the object. fields are those
// besides its kind and its name.
func (ref Reference) StandIn(p *problem.Error, fields ...yamledit.Field) *problem.Error {
	metadata := yamledit.Map().With("name", yamledit.String(ref.StandInName()))
	if ref.Namespace != "" {
		metadata = metadata.With("namespace", yamledit.String(ref.Namespace))
	}
	object := yamledit.Map().With("apiVersion", yamledit.String(strings.TrimPrefix(ref.Group+"/v1", "/")))
	object = object.With("kind", yamledit.String(ref.Kind)).With("metadata", metadata)
	object = MergePatch(object, yamledit.Map(fields...))
	return p.Fix("put this stand-in, with what matters to images or scheduling, into a file that spec.repository.assume lists: %s", object.Flow())
}
