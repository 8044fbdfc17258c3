package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lockstep/lockstep/internal/frames"
)

// An initialization gathers what it takes to initialize a package again, so that
// every run begins in the same state.
type initialization struct {
	*Package
	clearers  []string // functions that zero a file's variables
	functions []string // the init functions, renamed
	tests     []string
	hasMain   bool
}

func (f *file) rewriteDeclarations(plan *initialization) {
	var cleared []string
	for _, declaration := range f.syntax.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			f.noteFunction(declaration, plan)
		case *ast.GenDecl:
			cleared = append(cleared, f.variablesToClear(declaration)...)
		}
	}
	f.body = f.splice(f.importsEnd(), f.syntax.FileEnd, f.syntax, f.replace)
	if len(cleared) > 0 {
		name := f.generatedName("clear", len(plan.clearers))
		plan.clearers = append(plan.clearers, name)
		fmt.Fprintf(&f.appendix, "func %s() { %s }\n", name, strings.Join(cleared, "; "))
	}
	// An initializer stays in its file, for the sake of the imports.
	for i, initializer := range f.Info.InitOrder {
		if f.Files.File(initializer.Rhs.Pos()) == f.tokens && !f.isAssertion(initializer) {
			names := make([]string, len(initializer.Lhs))
			for j, variable := range initializer.Lhs {
				names[j] = variable.Name()
			}
			fmt.Fprintf(&f.appendix, "func %s() { %s =%s }\n", f.generatedName("var", i), strings.Join(names, ", "), f.text(initializer.Rhs))
		}
	}
}

// generatedName differs between a package and its external tests, which may
// import it with a dot.
func (p *Package) generatedName(kind string, number int) string {
	return fmt.Sprintf("%s%s%d_%s", frames.RenamedPrefix, kind, number, p.Types.Name())
}

// isAssertion reports whether an initializer only asks the compiler to check a type.
func (p *Package) isAssertion(initializer *types.Initializer) bool {
	if len(initializer.Lhs) > 1 || initializer.Lhs[0].Name() != "_" {
		return false
	}
	calls := false
	ast.Inspect(initializer.Rhs, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && !p.Info.Types[call.Fun].IsType() {
			calls = true
		}
		return !calls
	})
	return !calls
}

// isStatic reports whether an initializer has no effects and reads no variable.
// The compiler sets such a variable before any code runs, and programs rely on
// that where an interface hides a dependency, as when fmt calls a String method.
func (p *Package) isStatic(initializer *types.Initializer) bool {
	static := true
	ast.Inspect(initializer.Rhs, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.UnaryExpr:
			if _, named := node.X.(*ast.Ident); named && node.Op == token.AND {
				return false
			}
		case *ast.CallExpr:
			function := p.Info.Types[node.Fun]
			static = static && (function.IsType() || function.IsBuiltin() || p.isErrorsNew(node.Fun))
		case *ast.Ident:
			variable, ok := p.Info.Uses[node].(*types.Var)
			static = static && (!ok || variable.IsField())
		}
		return static
	})
	return static
}

// isErrorsNew knows the commonest call that the compiler evaluates by inlining it.
func (p *Package) isErrorsNew(function ast.Expr) bool {
	selector, ok := function.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	called, ok := p.Info.Uses[selector.Sel].(*types.Func)
	return ok && called.FullName() == "errors.New"
}

func (f *file) noteFunction(function *ast.FuncDecl, plan *initialization) {
	switch object := f.Info.Defs[function.Name]; {
	case function.Recv != nil:
	case function.Name.Name == "init":
		name := f.generatedName("init", len(plan.functions))
		f.substitutes[function.Name], plan.functions = name, append(plan.functions, name)
	case f.isTest(object) && parameterOf(object) == "*testing.M":
		plan.hasMain = true
	case f.isTest(object):
		plan.tests = append(plan.tests, function.Name.Name)
	}
}

// isTest reports whether go test would call object. Such functions are renamed,
// because their parameter is no longer the type that go test passes.
func (p *Package) isTest(object types.Object) bool {
	rest, found := strings.CutPrefix(object.Name(), "Test")
	if next, _ := utf8.DecodeRuneInString(rest); !found || unicode.IsLower(next) {
		return false
	}
	parameter := parameterOf(object)
	return (parameter == "*testing.T" || parameter == "*testing.M" && rest == "Main") &&
		strings.HasSuffix(p.Files.PositionFor(object.Pos(), false).Filename, "_test.go")
}

func parameterOf(object types.Object) string {
	function, ok := object.(*types.Func)
	if !ok || function.Signature().Params().Len() != 1 {
		return ""
	}
	pointer, ok := types.Unalias(function.Signature().Params().At(0).Type()).(*types.Pointer)
	if !ok {
		return ""
	}
	return "*" + types.TypeString(types.Unalias(pointer.Elem()), nil)
}

func (f *file) variablesToClear(declaration *ast.GenDecl) (calls []string) {
	if declaration.Tok != token.VAR {
		return nil
	}
	for _, spec := range declaration.Specs {
		for _, name := range spec.(*ast.ValueSpec).Names {
			if name.Name != "_" && !f.setByLinker(declaration, spec.(*ast.ValueSpec), name.Name) {
				calls = append(calls, f.call("Zero", "&"+name.Name))
			}
		}
	}
	return calls
}

// setByLinker reports whether a variable gets its value from outside Go source.
func (f *file) setByLinker(declaration *ast.GenDecl, spec *ast.ValueSpec, name string) bool {
	if len(spec.Values) > 0 {
		return false
	}
	// go:embed applies to the next variable, with nothing but comments between.
	previous := f.syntax.Name.End()
	for _, other := range f.syntax.Decls {
		if other.End() <= declaration.Pos() {
			previous = other.End()
		}
	}
	if index := slices.Index(declaration.Specs, ast.Spec(spec)); index > 0 {
		previous = declaration.Specs[index-1].End()
	}
	return strings.Contains(f.Assembly, "GLOBL ·"+name+"(") || strings.Contains(f.Assembly, "GLOBL ·"+name+"+") ||
		strings.Contains(f.between(previous, spec.Pos()), "//go:embed") || strings.Contains(f.source, "//go:linkname "+name+" ")
}

// registration is the package's only real init function.
func (plan *initialization) registration(f *file) string {
	var static, dynamic, tests []string
	for i, initializer := range plan.Info.InitOrder {
		switch name := plan.generatedName("var", i); {
		case plan.isAssertion(initializer):
		case plan.isStatic(initializer):
			static = append(static, name)
		default:
			dynamic = append(dynamic, name)
		}
	}
	for _, test := range plan.tests {
		tests = append(tests, fmt.Sprintf("{Name: %q, F: %s}", test, frames.RenamedPrefix+test))
	}
	testmain, extra := f.imported(f.standIns.Main), ""
	if plan.hasMain {
		extra = ", Main: " + frames.RenamedPrefix + "TestMain"
	}
	return fmt.Sprintf("func init() { %s %s.Register(%[2]s.Package{Dependency: %t, Initialize: func() { %s }, Tests: []%[2]s.Test{%[5]s}%s}) }\n",
		calls(plan.functions), testmain, plan.Dependency, calls(slices.Concat(plan.clearers, static, dynamic, plan.functions)),
		strings.Join(tests, ", "), extra)
}

func calls(functions []string) string {
	var text strings.Builder
	for _, function := range functions {
		text.WriteString(function + "(); ")
	}
	return text.String()
}
