package site

// FoundBy says how an image was found.
type FoundBy uint8

// The ways to find an image.
const (
	notFound  FoundBy = iota
	byPolicy          // an entry of "kinds" or "embedded" in the policy
	byCatalog         // an entry of "kinds" or "embedded" in the catalog
	byShape           // a pod template in a kind that has no description
	byCRD             // a description that was inferred from a CRD in the run
	byTable           // a description that was inferred from a public CRD
	byName            // the name of the variable, flag or key
)

var foundByNames = [...]string{
	notFound:  "",
	byPolicy:  "policy",
	byCatalog: "catalog",
	byShape:   "shape",
	byCRD:     "crd",
	byTable:   "table",
	byName:    "name",
}

// String returns the word that "berth list" prints.
func (f FoundBy) String() string { return foundByNames[f] }

// isInferred reports whether only discover finds such an image.
func (f FoundBy) isInferred() bool { return f == byCRD || f == byTable || f == byName }
