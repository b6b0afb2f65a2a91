package crd

import (
	"regexp/syntax"
)

// This file answers whether the pattern of a field admits any string with a given ending. No
// string that ends in a digest matches ^[^@]+$, but some match ^quay\.io/.+$.
//
// Package regexp cannot answer that, because the start of the string is unknown. So the pattern is
// compiled to an automaton, which is run over the ending from all of its states at once.

// maxInstructions limits the compiled size of all the patterns in a schema together. A real
// pattern has hundreds of instructions.
const maxInstructions = 200_000

// endOfText is how package syntax spells the position after the last character.
const endOfText rune = -1

// patternMatcher runs the patterns of one schema, until their total size passes maxInstructions.
type patternMatcher struct{ instructions int }

func (m *patternMatcher) isExhausted() bool { return m.instructions > maxInstructions }

// admitsEnding reports whether a pattern matches some string with an ending. Its answer means
// nothing once the matcher is exhausted.
func (m *patternMatcher) admitsEnding(pattern, ending string) bool {
	if m.isExhausted() {
		return false
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return true // The API server rejects such a CRD.
	}
	program, _ := syntax.Compile(parsed.Simplify()) // It never returns an error.
	m.instructions += len(program.Inst)
	if m.isExhausted() {
		return false
	}

	states := statesAfterAnyText(program)
	previous := 'a' // Some letter of the image's name or tag precedes the ending.
	for _, char := range append([]rune(ending), endOfText) {
		next, matched := advance(program, states, previous, char)
		if matched {
			return true
		}
		states, previous = next, char
	}
	return false
}

// statesAfterAnyText returns the states that a program can be in after it has read some text. A
// state is the index of an instruction.
func statesAfterAnyText(program *syntax.Prog) []uint32 {
	states := []uint32{uint32(program.Start)}
	for i := range program.Inst {
		if readsCharacter(&program.Inst[i]) {
			states = append(states, program.Inst[i].Out)
		}
	}
	return states
}

// advance returns the states that a program reaches from some states by reading one character,
// or reports that the pattern has matched before that character.
func advance(program *syntax.Prog, states []uint32, previous, char rune) (next []uint32, matched bool) {
	// A match may start at any character, unless the pattern is anchored.
	next = []uint32{uint32(program.Start)}
	seen := make([]bool, len(program.Inst))
	// The instructions that read nothing add to states while the loop runs.
	for i := 0; i < len(states); i++ {
		if seen[states[i]] {
			continue
		}
		seen[states[i]] = true

		inst := &program.Inst[states[i]]
		switch {
		case inst.Op == syntax.InstMatch:
			return nil, true
		case readsCharacter(inst):
			if inst.MatchRune(char) {
				next = append(next, inst.Out)
			}
		case inst.Op == syntax.InstAlt:
			states = append(states, inst.Out, inst.Arg)
		case inst.Op == syntax.InstEmptyWidth: // such as ^, $ or \b
			if inst.MatchEmptyWidth(previous, char) {
				states = append(states, inst.Out)
			}
		default:
			states = append(states, inst.Out)
		}
	}
	return next, false
}

func readsCharacter(inst *syntax.Inst) bool { return len(inst.Rune) > 0 }
