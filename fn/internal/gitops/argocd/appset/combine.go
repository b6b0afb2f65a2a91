package appset

// This file has the two generators that combine others.

import (
	"encoding/json"
	"maps"
	"slices"

	"dario.cat/mergo"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// matrix gives each pair of the parameters of two generators. The second is a template of the first's.
func (e *expander) matrix(generator *fieldpath.Path) ([]parameters, *gap) {
	entries := generator.Key("generators").Items()
	if len(entries) != 2 {
		return nil, broken(generator, problem.Errorf("a matrix needs exactly two generators"))
	}
	firsts, failed := e.generate(entries[0])
	if failed != nil {
		return nil, failed
	}
	var all []parameters
	for _, first := range firsts {
		filled, err := e.templates.fillGenerator(entries[1].Node, first)
		if err != nil {
			return nil, broken(entries[1], err)
		}
		entry := *entries[1]
		entry.Node = filled
		seconds, failed := e.generate(&entry)
		if failed != nil {
			return nil, failed
		}
		if len(all)+len(seconds) > maxApplications {
			return nil, broken(generator, errTooMany)
		}
		for _, second := range seconds {
			pair, err := e.pair(first, second)
			if err != nil {
				return nil, broken(generator, err)
			}
			all = append(all, pair)
		}
	}
	return all, nil
}

// pair joins the parameters of a matrix's two generators.
func (e *expander) pair(first, second parameters) (parameters, error) {
	if e.templates.isGo {
		return second, override(second, first)
	}
	first, pair := asTexts(first), asTexts(second)
	for _, key := range slices.Sorted(maps.Keys(first)) {
		if other, isInBoth := pair[key]; isInBoth && other != first[key] {
			return nil, problem.Errorf("its two generators give %q different values", key).Fix("rename one, or give a git generator a pathParamPrefix")
		}
		pair[key] = first[key]
	}
	return pair, nil
}

// override merges nested parameters into others.
func override(base, overrides parameters) (err error) {
	// Package mergo panics where a map of texts is to take another value.
	defer func() {
		if recover() != nil {
			err = problem.Errorf("two generators give one parameter values of different types").Fix("put those under values in quotes")
		}
	}()
	return mergo.Merge(&base, overrides, mergo.WithOverride)
}

// merge gives the parameters of the first generator. Those of the others override them where the
// merge keys have the same values.
func (e *expander) merge(generator *fieldpath.Path) ([]parameters, *gap) {
	entries := generator.Key("generators").Items()
	keys := generator.Node.Get("mergeKeys").Items()
	if len(entries) < 2 || len(keys) == 0 {
		return nil, broken(generator, problem.Errorf("a merge needs two generators or more, and mergeKeys"))
	}
	merged, failed := e.generateByKey(entries[0], keys)
	if failed != nil {
		return nil, failed
	}
	for _, entry := range entries[1:] {
		overrides, failed := e.generateByKey(entry, keys)
		if failed != nil {
			return nil, failed
		}
		for key, base := range merged {
			if !e.templates.isGo {
				maps.Copy(base, overrides[key])
			} else if err := override(base, overrides[key]); err != nil {
				return nil, broken(entry, err)
			}
		}
	}
	var all []parameters
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		all = append(all, merged[key])
	}
	return all, nil
}

// generateByKey returns the parameters of a generator by their values for some keys. A key is a name at
// the top of the parameters, even if it has a dot.
func (e *expander) generateByKey(entry *fieldpath.Path, keys []*yamledit.Node) (map[string]parameters, *gap) {
	all, failed := e.generate(entry)
	if failed != nil {
		return nil, failed
	}
	byKey := map[string]parameters{}
	for _, params := range all {
		values := parameters{}
		for _, key := range keys {
			values[key.Text()] = params[key.Text()]
		}
		id, _ := json.Marshal(values) // The values came from JSON.
		if _, isTaken := byKey[string(id)]; isTaken {
			return nil, broken(entry, problem.Errorf("it gives %s twice", string(id)).Fix("add a merge key that tells the two apart"))
		}
		byKey[string(id)] = params
	}
	return byKey, nil
}
