package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/engine/fieldname"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// This file keeps discover from pinning a string that may be only a piece of a reference. Here
// the operator probably runs quay.io/team/app:1, but berth would ask Docker Hub for the digest:
//
//	registry: quay.io
//	image: team/app:1

// withholdDoubtful keeps an image that only discover has found from being pinned, if a
// neighbouring field casts doubt on it.
func (s *search) withholdDoubtful() {
	for _, image := range s.Images {
		if !s.isOpenToDoubt(image) {
			continue
		}
		at := image.original().At
		if name, ok := s.otherPiece(at, image.Text); ok {
			image.Withheld = problem.Errorf("%s may hold a piece of it, and no schema says how they are joined", imageref.Quote(name)).
				Fix("write the whole reference here, or describe the field in the policy")
		} else if at.Field() == "image" && at.Parent().Node.Get("build").Len() > 0 {
			image.Withheld = errMayBeBuilt
		}
	}
}

// isOpenToDoubt reports whether an image is about to be pinned, and only discover says that it is
// one.
func (s *search) isOpenToDoubt(image *Image) bool {
	hasDigest := strings.Contains(image.Text, "@")
	if !image.FoundBy.isInferred() || image.isWithheld() || hasDigest {
		return false
	}
	// The containers of a pod template take whole references, and need no discover.
	return image.FoundBy == byName || !s.isInPodTemplate(image.original().At)
}

// otherPiece returns the name of a variable, flag or key that may hold the digest or the registry
// of the image at a place.
func (s *search) otherPiece(at *fieldpath.Path, image string) (string, bool) {
	name, siblings := s.nameAndSiblings(at)
	stem := stemOf(name) // It is "agent" for agentImage.
	for _, v := range siblings {
		if holdsPiece(v, stem, "digest") {
			return v.name, true
		}
		if holdsPiece(v, stem, "registry", "repository", "hub") && mayPrecede(v.text(), image) {
			return v.name, true
		}
	}
	if hasHost(image) {
		return "", false
	}
	// A registry further up often serves all the images below it.
	for up := at.Parent().Parent(); up != nil; up = up.Parent() {
		for _, v := range fieldsOf(up) {
			if holdsPiece(v, stem, "registry") && mayPrecede(v.text(), image) {
				return v.name, true
			}
		}
	}
	return "", false
}

// nameAndSiblings returns the name of the string at a place, and the values that it could be
// joined with. For a variable or a flag, those are the variables and flags of its container. For
// a key, they are the fields of its map.
func (s *search) nameAndSiblings(at *fieldpath.Path) (string, []namedValue) {
	neighbours := s.neighbours(at)
	for _, v := range neighbours {
		if v.at.Equal(at) {
			return v.name, neighbours
		}
	}
	return at.Field(), fieldsOf(at.Parent())
}

// holdsPiece reports whether a value is named as one of some pieces of an image, and is not empty.
// For the stem "agent" and the piece "registry", both registry and agentImageRegistry are such names.
func holdsPiece(v namedValue, stem string, pieces ...string) bool {
	lowerName := strings.ToLower(v.name)
	for _, piece := range pieces {
		// This test is quick, and rules out nearly every name.
		if !strings.HasSuffix(lowerName, piece) || v.text() == "" {
			continue
		}
		name := stemOf(v.name)
		if name == piece || name == stem+piece {
			return true
		}
	}
	return false
}

// stemOf returns a name in lower case, without the words that say no more than "image". The stem
// of AGENT_DOCKER_IMAGE is "agent".
func stemOf(name string) string {
	terms := slices.DeleteFunc(fieldname.Terms(name), func(term string) bool {
		return term == "image" || term == "name" || term == "docker" || term == "container"
	})
	return strings.Join(terms, "")
}

// mayPrecede reports whether putting a prefix before an image would name another image, as
// quay.io before team/app:1 does.
func mayPrecede(prefix, image string) bool {
	if hasHost(image) || strings.HasSuffix(prefix, "docker.io") {
		return false
	}
	joined := strings.TrimSuffix(prefix, "/") + "/" + image
	// A repository on Docker Hub has two levels. So a Git repository such as me/app does not
	// precede team/tool:1.
	if !hasHost(joined) && strings.Count(joined, "/") != 1 {
		return false
	}
	return imageref.Rate(joined) != imageref.Unlike
}

// hasHost reports whether an image starts with a registry. Unlike package imageref, it does not
// take a capital letter for the sign of one, because a neighbouring field may hold a Git
// repository such as MyOrg/app.
func hasHost(image string) bool {
	first, _, hasSlash := strings.Cut(image, "/")
	return hasSlash && (strings.ContainsAny(first, ".:") || first == "localhost")
}
