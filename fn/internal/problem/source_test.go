package problem_test

// These tests read the source of all internal packages, to check the rules that keep a result data. They go
// by names and not by types, so they catch the usual slips and prove nothing.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// source is berth's code without its tests.
type source struct {
	positions *token.FileSet
	files     []*ast.File
}

func readSource(t *testing.T) source {
	t.Helper()
	s := source{positions: token.NewFileSet()}
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(s.positions, path, nil, parser.SkipObjectResolution)
		s.files = append(s.files, file)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// nodes returns all nodes of one type.
func nodes[T ast.Node](roots ...ast.Node) []T {
	var found []T
	for _, root := range roots {
		for n := range ast.Preorder(root) {
			if typed, ok := n.(T); ok {
				found = append(found, typed)
			}
		}
	}
	return found
}

func (s source) roots() []ast.Node {
	var roots []ast.Node
	for _, file := range s.files {
		roots = append(roots, file)
	}
	return roots
}

// callee returns "fmt" and "Errorf" for a call of fmt.Errorf. The first is "" if it is no plain name.
func callee(call *ast.CallExpr) (from, name string) {
	switch function := call.Fun.(type) {
	case *ast.Ident:
		return "", function.Name
	case *ast.SelectorExpr:
		if receiver, ok := function.X.(*ast.Ident); ok {
			from = receiver.Name
		}
		return from, function.Sel.Name
	}
	return "", ""
}

// textOf joins the string literals of an expression such as "a" + b + "c".
func textOf(expression ast.Expr) string {
	switch e := expression.(type) {
	case *ast.BinaryExpr:
		return textOf(e.X) + textOf(e.Y)
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text
	}
	return ""
}

var makesCause = []string{"Errorf", "Warnf", "Infof", "Addf", "Advisef", "New"}

// A remedy is an order, so it starts with a verb. This test learns those verbs from the calls of Fix.
func TestNoCauseHoldsARemedy(t *testing.T) {
	s := readSource(t)
	calls := nodes[*ast.CallExpr](s.roots()...)
	notVerbs := []string{"a", "an", "the", "if", "it", "its", "to", "where", "berth", "this", "that", "only", "or", "in", "for"}
	firstWord := regexp.MustCompile(`^[a-z]+`) // It matches remove in "remove it".
	var verbs []string
	for _, call := range calls {
		if _, name := callee(call); name == "Fix" {
			verb := firstWord.FindString(textOf(call.Args[0]))
			if verb != "" && !slices.Contains(notVerbs, verb) {
				verbs = append(verbs, verb)
			}
		}
	}
	if !slices.Contains(verbs, "remove") {
		t.Fatalf("the remedies were not found: %q", verbs)
	}
	// This matches the end of "the key is repeated: remove one".
	remedy := regexp.MustCompile(`(:|;|, so) (` + strings.Join(verbs, "|") + `) .*`)
	for _, call := range calls {
		if _, name := callee(call); !slices.Contains(makesCause, name) {
			continue
		}
		for _, argument := range call.Args {
			if found := remedy.FindString(textOf(argument)); found != "" {
				t.Errorf("%s: give %q to Fix", s.positions.Position(argument.Pos()), found)
			}
		}
	}
}

// The values of Secrets are hidden in arguments alone, so a format must not be made of the input.
func TestFormatsHoldOnlyConstants(t *testing.T) {
	s := readSource(t)
	constants := map[string]bool{}
	for _, declaration := range nodes[*ast.GenDecl](s.roots()...) {
		if declaration.Tok != token.CONST {
			continue
		}
		for _, spec := range nodes[*ast.ValueSpec](declaration) {
			for _, name := range spec.Names {
				constants[name.Name] = true
			}
		}
	}
	var isConstant func(ast.Expr) bool
	isConstant = func(expression ast.Expr) bool {
		switch e := expression.(type) {
		case *ast.BinaryExpr:
			return isConstant(e.X) && isConstant(e.Y)
		case *ast.SelectorExpr:
			return constants[e.Sel.Name]
		case *ast.Ident:
			return constants[e.Name]
		}
		_, isLiteral := expression.(*ast.BasicLit)
		return isLiteral
	}
	for _, file := range s.files {
		for _, call := range nodes[*ast.CallExpr](file) {
			format := formatOf(call, file.Name.Name)
			passesOn := call.Ellipsis.IsValid() // Such a function's own callers give the format.
			if format != nil && !passesOn && !isConstant(format) {
				t.Errorf("%s: the format is not a constant", s.positions.Position(format.Pos()))
			}
		}
	}
}

// formatOf returns the format in a call that makes a result or a problem.Error, or else nil.
func formatOf(call *ast.CallExpr, inPackage string) ast.Expr {
	from, name := callee(call)
	if _, isPlainName := call.Fun.(*ast.Ident); isPlainName {
		from = inPackage
	}
	position := -1
	switch {
	case from == "fmt" || from == "mistakes":
		return nil // An error of fmt is searched whole, and a mistake is about a policy or a lock.
	case name == "Fix", name == "FixAlso", name == "Prefix", from == "problem" && name == "Errorf":
		position = 0
	case from == "chart" && name == "Errorf":
		position = 1
	case name == "Errorf" || name == "Warnf" || name == "Infof":
		position = 2
	case name == "Addf" || name == "Advisef":
		position = 3
	}
	if position < 0 || position >= len(call.Args) {
		return nil
	}
	return call.Args[position]
}

func TestNoCodeSearchesAMessage(t *testing.T) {
	s := readSource(t)
	// This matches the names of functions such as strings.HasPrefix and Regexp.FindString.
	searches := regexp.MustCompile(`^(Contains|Cut|Has(Prefix|Suffix)|(Last)?Index|Split|Trim(Prefix|Suffix)|Replace|Find|Match)`)
	for _, call := range nodes[*ast.CallExpr](s.roots()...) {
		from, name := callee(call)
		if from == "slices" || !searches.MatchString(name) || len(call.Args) == 0 {
			continue
		}
		for _, selector := range nodes[*ast.SelectorExpr](call.Args[0]) {
			if slices.Contains([]string{"Message", "Cause", "Remedy"}, selector.Sel.Name) {
				t.Errorf("%s: %s searches a message", s.positions.Position(call.Pos()), name)
			}
		}
	}
}
