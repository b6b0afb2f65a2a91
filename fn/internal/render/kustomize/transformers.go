package kustomize

import (
	"cmp"
	"fmt"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/types"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file rewrites a kustomization's lists of transformers and validators, so that kustomize
// does not start berth. A step is one plugin's config in such a list, or one path to configs.
//
// A validator that is berth is dropped. A transformer that is berth is replaced with a file in
// memory, whose built-in patches make the same edits.

// noteUnloadable sets the builder's refusal if kustomize could not load a step that is berth. The run
// cannot show that, because berth's configs are taken out of it. Only the first refusal is kept.
func (d *rewriter) noteUnloadable(s step) {
	if s.berth == nil || d.refusal != nil {
		return
	}
	switch {
	case s.outside && !d.Unrestricted:
		d.refusal = cannotBuild(fmt.Errorf("%s is not in or below the folder of the kustomization that lists it: %s", s.berth.File, unrestrict))
	case functionOf(s.berth) == "":
		d.refusal = cannotBuild(problem.Errorf("%s does not say how to run berth", cmp.Or(s.berth.File, s.berth.String())).
			Fix("add the annotation config.kubernetes.io/function, as `berth init` does"))
	}
}

// rewriteValidators returns the new entries of "validators", which are those that are not berth.
func (d *rewriter) rewriteValidators(dir string, steps []step) []*yamledit.Node {
	var entries []*yamledit.Node
	for _, s := range steps {
		if s.berth == nil {
			entries = append(entries, d.entryOf(dir, s))
		}
		d.noteUnloadable(s)
	}
	return entries
}

// rewriteTransformers returns the new entries of "transformers" for the folder dir, in the build of root.
// Patches take the place of berth, and the list ends where the run stops.
func (d *rewriter) rewriteTransformers(root, dir string, steps []step) ([]*yamledit.Node, error) {
	var entries []*yamledit.Node
	for i, s := range steps {
		d.runsBerth = d.runsBerth || s.berth != nil
		d.noteUnloadable(s)
		at := position{root: root, list: dir, step: i}
		if at == d.upTo {
			d.cutOff = d.cutOff || i < len(steps)-1
			return append(entries, d.addFile(dir, keepState)), nil
		}
		if s.needsExec && d.EnableAlphaPlugins && !d.EnableExec {
			return nil, problem.Errorf("kustomize would silently skip a plugin in %s, since it is a program", files.Relative(dir)).
				Fix("pass --enable-exec too")
		}
		if s.berth == nil {
			entries = append(entries, d.entryOf(dir, s))
			continue
		}
		patches, err := d.runAsPatches(Transformer{Config: s.berth, Dir: files.Relative(root), at: at})
		if err != nil {
			return nil, err
		}
		entries = append(entries, d.addFile(dir, yamledit.Encode(patches...)))
	}
	// If the kustomization does not list the policy, the policy's patches run last.
	at := position{root: root, list: dir, step: end}
	entries = append(entries, d.addFile(dir, yamledit.Encode(d.patches[at]...)))
	if at == d.upTo {
		entries = append(entries, d.addFile(dir, keepState))
	}
	return entries, nil
}

// entryOf returns the entry for a step that is not berth. A config gets a file in memory.
func (d *rewriter) entryOf(dir string, s step) *yamledit.Node {
	if s.entry != nil {
		return s.entry
	}
	return d.addFile(dir, yamledit.Encode(s.config))
}

// addFile puts a file into the overlay, and returns the entry that lists it. It returns nil if content
// is empty. An inline entry would not do, because kustomize runs inline entries before all paths.
func (d *rewriter) addFile(dir string, content []byte) *yamledit.Node {
	if len(content) == 0 {
		return nil
	}
	name := fmt.Sprintf(".berth-%d.yaml", len(d.overlay))
	d.overlay[filepath.Join(dir, name)] = content
	return yamledit.String(name)
}

// runAsPatches returns built-in transformers that make the edits of one of berth's transformers. The
// first time, it builds up to that transformer in a nested run, and calls Options.Run on the resources.
// It returns nil for the caller's own policy until Finish has set that policy's patches.
func (d *rewriter) runAsPatches(t Transformer) ([]*yamledit.Node, error) {
	b := d.builder
	patches, isKnown := b.patches[t.at]
	if isKnown || b.Run == nil || b.isPolicy(t) {
		return patches, nil
	}
	if d.isReplay {
		return nil, errNeedsTransformer
	}
	d.ranTransformer = true
	if b.reader.kustomizationIn(t.at.root).Get("kind").Text() == types.ComponentKind {
		return nil, problem.Errorf("%s runs berth in a component of a component, which berth cannot follow", files.Relative(t.at.list)).
			Fix("list the transformer in a kustomization")
	}
	before, err := b.snapshot(t.at)
	if err != nil {
		return nil, err
	}
	var after []*yamledit.Node
	b.withSchemaUnlocked(func() { after, err = b.Run(t, before.Resources, before.local) })
	if err != nil {
		return nil, err
	}
	b.patches[t.at], err = before.patchesTo(after, t.at)
	return b.patches[t.at], err
}
