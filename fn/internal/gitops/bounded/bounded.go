// Package bounded runs the Go templates in a deployer's objects.
//
// A template is a program, and may come from anybody's pull request. So this package bounds its time and
// its memory: each turn of a loop, each call, and each value that it handles takes from a budget. The
// caller must give it no function that reads the environment or opens a connection.
package bounded

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

// The limits, in bytes or their like.
const (
	// budget is for all templates of a Runner together.
	budget = 32 << 20
	// stepCost is taken for each piece of output, turn of a loop and element of a value.
	stepCost = 16
	// maxGrowth bounds what one call may make of its arguments.
	maxGrowth = 4 << 20
	maxDepth  = 100
)

var errTooMuch = fmt.Errorf("it handles more than %d MiB, or loops for too long", budget>>20)

// builtIn are those of text/template's own functions that have to take from the budget too.
var builtIn = template.FuncMap{
	"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
	"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
}

// Language is the templates of one tool.
type Language struct {
	// Left and Right enclose an action.
	Left, Right string
	// Functions take from the budget. Free do not, and so must only return a value that exists already.
	Functions, Free template.FuncMap
	// Options are as in text/template, which panics on one that it does not know.
	Options []string
}

// Runner runs the templates of one object.
type Runner struct {
	language  Language
	functions template.FuncMap
	parsed    map[string]*template.Template
	left      int
	output    strings.Builder
}

// weighName is that of the function through which each printed value goes.
const weighName = "berthWeigh"

// New returns a runner with a full budget.
func New(language Language) *Runner {
	r := &Runner{language: language, functions: template.FuncMap{}, parsed: map[string]*template.Template{}, left: budget}
	for _, functions := range []template.FuncMap{builtIn, language.Functions} {
		for name, function := range functions {
			r.functions[name] = r.bounded(name, reflect.ValueOf(function))
		}
	}
	r.functions[weighName] = func(value any) (any, error) { return value, r.weigh(reflect.ValueOf(value), 0) }
	return r
}

// Run returns what a template gives for some data.
func (r *Runner) Run(text string, data map[string]any) (string, error) {
	parsed, err := r.parse(text)
	if err != nil {
		return "", err
	}
	r.output.Reset()
	err = parsed.Execute(r, data)
	if errors.Is(err, errTooMuch) {
		return "", errTooMuch
	}
	return r.output.String(), err
}

func (r *Runner) parse(text string) (*template.Template, error) {
	if known := r.parsed[text]; known != nil {
		return known, nil
	}
	empty := template.New("template").Delims(r.language.Left, r.language.Right).Option(r.language.Options...)
	parsed, err := empty.Funcs(r.functions).Funcs(r.language.Free).Parse(text)
	if err != nil {
		return nil, err
	}
	for _, defined := range parsed.Templates() {
		meter(defined.Root)
	}
	r.parsed[text] = parsed
	return parsed, nil
}

// meter changes a parsed template, so that no part of it runs for free. Each block writes an empty text,
// and each value is weighed before it is printed.
func meter(block *parse.ListNode) {
	if block == nil {
		return
	}
	for _, node := range block.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			if node.Pipe.Decl == nil {
				weigh := &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier(weighName)}}
				node.Pipe.Cmds = append(node.Pipe.Cmds, weigh)
			}
		case *parse.IfNode:
			meterBranches(&node.BranchNode)
		case *parse.RangeNode:
			meterBranches(&node.BranchNode)
		case *parse.WithNode:
			meterBranches(&node.BranchNode)
		}
	}
	step := &parse.TextNode{NodeType: parse.NodeText}
	block.Nodes = append(slices.Repeat([]parse.Node{step}, len(block.Nodes)+1), block.Nodes...)
}

func meterBranches(node *parse.BranchNode) {
	meter(node.List)
	meter(node.ElseList)
}

// Write takes the output of a template.
func (r *Runner) Write(text []byte) (int, error) {
	if err := r.Spend(stepCost + len(text)); err != nil {
		return 0, err
	}
	return r.output.Write(text)
}

// Spend takes from the budget, and fails once that is used up. It is also for work outside a template.
func (r *Runner) Spend(cost int) error {
	r.left -= cost
	if r.left < 0 {
		return errTooMuch
	}
	return nil
}

// weigh spends the size of a value. It also ends on one that holds itself, which printing would not.
func (r *Runner) weigh(value reflect.Value, depth int) error {
	if depth > maxDepth {
		return errTooMuch
	}
	err := r.Spend(stepCost)
	switch value.Kind() {
	case reflect.String:
		return r.Spend(value.Len())
	case reflect.Interface:
		return r.weigh(value.Elem(), depth)
	case reflect.Map, reflect.Slice:
		for key, element := range value.Seq2() {
			if err = errors.Join(r.weigh(key, depth+1), r.weigh(element, depth+1)); err != nil {
				break
			}
		}
	default:
	}
	return err
}

// bounded returns a function that spends the size of its arguments and its results. It panics past a
// limit, which the template turns into an error.
func (r *Runner) bounded(name string, function reflect.Value) any {
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	return reflect.MakeFunc(function.Type(), func(arguments []reflect.Value) []reflect.Value {
		call := function.Call
		if function.Type().IsVariadic() {
			call = function.CallSlice
		}
		var sizes []float64
		for _, argument := range arguments {
			before := r.left
			must(r.weigh(argument, 0))
			sizes = append(sizes, float64(before-r.left-stepCost)+magnitude(name, argument))
		}
		if growth(name, sizes) > maxGrowth {
			must(errTooMuch)
		}
		results := call(arguments)
		must(r.weigh(results[0], 0))
		return results
	}).Interface()
}

// magnitude returns the count that an argument asks for, if the function makes that many of something.
func magnitude(name string, argument reflect.Value) float64 {
	if !slices.Contains([]string{"repeat", "until", "untilStep", "seq", "indent", "nindent"}, name) {
		return 0
	}
	if argument.CanInt() {
		return math.Abs(float64(argument.Int()))
	}
	sum := 0.0
	if argument.Kind() == reflect.Slice {
		for _, element := range argument.Seq2() {
			sum += magnitude(name, element)
		}
	}
	return sum
}

// growth estimates the work of a call that may be far more than the size of its arguments. It has to be
// known beforehand, since nothing can stop the call.
func growth(name string, sizes []float64) float64 {
	sizes = append(sizes, 1, 1)
	slices.Sort(sizes)
	largest, second := sizes[len(sizes)-1], sizes[len(sizes)-2]
	switch name = strings.ToLower(strings.TrimPrefix(name, "must")); name {
	case "uniq":
		return (largest / stepCost) * (largest / stepCost)
	case "printf":
		return largest * second / stepCost
	case "repeat", "until", "untilstep", "seq", "indent", "nindent", "replace", "join", "without", "wrapwith":
		return largest * second
	}
	if strings.HasPrefix(name, "regex") {
		return largest * second
	}
	return 0
}
