// Package catalog tests what berth finds in each kind of resource and what it
// does there. Each case goes through the built binary once. The thousands of
// variations on the cases run in process, through cli.Run.
//
// Each file in testdata is a table, and each of its sections a case: a header,
// then manifests that show both what goes in and what must come out.
//
//	-- a name --
//	spec: {pullPolicy: Always}      the policy; images is "*" unless given
//	results: [Reason field: words]  all results, apart from those marked below
//	--- apps/v1 Deployment web      apiVersion, kind, and a name or metadata
//	image: nginx:1.27@PIN           must be pinned
//	value: nginx:1.27@WARN          must be Uncovered, with config that pins it
//	{name: a«, key: value»}         must be added
//	key: «old→new»                  must be replaced
//
// Nothing else may change. See shorthands for what «PULL» and its like mean.
package catalog
