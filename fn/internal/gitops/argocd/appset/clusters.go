package appset

// Argo CD knows each cluster that it deploys to from a Secret. This file has the generator that lists those.

import (
	"cmp"
	"maps"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const typeLabel = "argocd.argoproj.io/secret-type"

// The name and the URL of the cluster that Argo CD runs in, which needs no Secret.
const (
	OwnName   = "in-cluster"
	OwnServer = "https://kubernetes.default.svc"
)

// secretMaker is a kind of which a controller makes a Secret.
type secretMaker struct {
	kind gitops.Kind
	// target leads to the map that has the Secret's name and its template.
	target func(spec *yamledit.Node) *yamledit.Node
}

var secretMakers = []secretMaker{
	{kind: gitops.Kind{Group: "bitnami.com", Name: "SealedSecret"}, target: func(spec *yamledit.Node) *yamledit.Node { return spec }},
	{kind: gitops.Kind{Group: "external-secrets.io", Name: "ExternalSecret"}, target: func(spec *yamledit.Node) *yamledit.Node { return spec.Get("target") }},
}

// secretOf returns the metadata of the Secret that is made of an object.
func (m secretMaker) secretOf(object *resource.Resource) *resource.Resource {
	target := m.target(object.Node.Get("spec"))
	metadata := object.Node.Get("metadata")
	metadata = metadata.With("name", cmp.Or(target.Get("name"), metadata.Get("name")))
	metadata = metadata.With("labels", cmp.Or(target.Get("template").Get("metadata").Get("labels"), metadata.Get("labels")))
	secret := resource.New(yamledit.Map().With("kind", yamledit.String("Secret")).With("metadata", metadata))
	secret.Encrypted = true
	return secret
}

// knownClusters are the Secrets of clusters.
type knownClusters struct {
	// readable are sorted by their names.
	readable []*resource.Resource
	// unreadable are those of which berth has only the metadata.
	unreadable []*resource.Resource
}

func isCluster(secret *resource.Resource) bool { return secret.Labels.Get(typeLabel) == "cluster" }

// isReadable reports whether a Secret shows which cluster it is for. Its credentials may be encrypted.
func isReadable(secret *resource.Resource) bool {
	data := gitops.DataOf(secret)
	isHidden := func(key string) bool { return data[key].IsEncrypted() || data[key].IsInvalid }
	return (!secret.Encrypted || len(data) > 0) && !slices.ContainsFunc([]string{"name", "server", "project"}, isHidden)
}

// findClusters takes the Secrets that are deployed with the set or, if there are none, those that
// somebody may apply by hand.
func (e *expander) findClusters() knownClusters {
	secrets := clusterSecrets(e.cluster.Objects)
	if secrets == nil {
		secrets = clusterSecrets(e.cluster.Unlisted)
	}
	byName := map[string][]*resource.Resource{}
	for _, secret := range secrets {
		byName[secret.Name] = append(byName[secret.Name], secret)
	}
	var known knownClusters
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		for _, secret := range (gitops.Reference{Kind: "Secret", Name: name}).Among(byName[name]) {
			if isReadable(secret) {
				known.readable = append(known.readable, secret)
			} else {
				known.unreadable = append(known.unreadable, secret)
			}
		}
	}
	return known
}

// clusterSecrets returns the Secrets of clusters among some objects. One that a controller makes is
// there as an encrypted one.
func clusterSecrets(objects func(gitops.Kind) []*resource.Resource) []*resource.Resource {
	secrets := slices.Clone(objects(gitops.Kind{Name: "Secret"}))
	for _, maker := range secretMakers {
		for _, object := range objects(maker.kind) {
			secrets = append(secrets, maker.secretOf(object))
		}
	}
	secrets = slices.DeleteFunc(secrets, func(secret *resource.Resource) bool { return !isCluster(secret) })
	if len(secrets) == 0 {
		return nil
	}
	return secrets
}

func (e *expander) listClusters(generator *fieldpath.Path) ([]parameters, *gap) {
	selector := generator.Key("selector")
	matches, err := newSelector(selector.Node)
	if err != nil {
		return nil, broken(selector, err)
	}
	isSelected := func(secret *resource.Resource) bool {
		labels := parameters{}
		for key, value := range secret.Labels.All() {
			labels[key] = value
		}
		return matches(labels)
	}

	known := e.clusters()
	if known.readable == nil && known.unreadable == nil {
		e.reportMissing(generator, problem.Errorf("the repository has no Secret of a cluster, so berth cannot tell which there are"), nil)
	}
	for _, secret := range known.unreadable {
		if isSelected(secret) {
			e.reportMissing(generator, problem.Errorf("berth cannot read the Secret %q of a cluster", secret.Name), secret)
		}
	}

	var all []parameters
	for _, secret := range known.readable {
		if isSelected(secret) {
			all = append(all, e.clusterParameters(secret))
		}
	}
	// Without a Secret, Argo CD's own cluster has no labels for a selector to match.
	selectsAll := selector.Node.Get("matchLabels").Len()+selector.Node.Get("matchExpressions").Len() == 0
	if selectsAll && !slices.ContainsFunc(all, func(params parameters) bool { return params["server"] == OwnServer }) {
		all = append(all, parameters{"name": OwnName, "nameNormalized": OwnName, "server": OwnServer, "project": ""})
	}
	for _, params := range all {
		if failed := e.addValues(generator, params); failed != nil {
			return nil, failed
		}
	}
	if generator.Node.Get("flatList").Text() == "true" {
		return []parameters{{"clusters": all}}, nil
	}
	return all, nil
}

// clusterParameters takes no more from a Secret than Argo CD shows, and so none of its credentials.
func (e *expander) clusterParameters(secret *resource.Resource) parameters {
	data := gitops.DataOf(secret)
	params := parameters{"name": data["name"].Text, "nameNormalized": normalize(data["name"].Text), "server": data["server"].Text, "project": data["project"].Text}
	metadata := parameters{}
	for field, texts := range map[string]resource.Strings{"labels": secret.Labels, "annotations": secret.Annotations} {
		if all := maps.Collect(texts.All()); len(all) > 0 {
			e.put(metadata, field, all)
		}
	}
	if e.templates.isGo {
		params["metadata"] = metadata
		return params
	}
	for key, value := range metadata {
		params["metadata."+key] = value
	}
	return params
}

// reportMissing warns with the stand-in for a Secret. If that is nil, it offers Argo CD's own cluster.
func (e *expander) reportMissing(generator *fieldpath.Path, why *problem.Error, secret *resource.Resource) {
	name, server := OwnName, OwnServer
	labels := yamledit.Map().With(typeLabel, yamledit.String("cluster"))
	// A stand-in that the generator does not select would hide its Applications.
	for key, value := range generator.Node.Get("selector").Get("matchLabels").Fields() {
		labels = labels.With(key, value)
	}
	if secret != nil {
		name, server = secret.Name, "https://"+secret.Name
		labels = secret.Node.Get("metadata").Get("labels")
	}
	ref := gitops.Reference{Kind: "Secret", Namespace: e.set.Namespace, Name: name}
	data := yamledit.Map().With("name", yamledit.String(name)).With("server", yamledit.String(server))
	why = ref.StandIn(why, yamledit.Field{Key: "metadata", Value: yamledit.Map().With("labels", labels)}, yamledit.Field{Key: "stringData", Value: data})
	e.report(&gap{cause: report.MissingCluster, at: generator, problem: why})
}
