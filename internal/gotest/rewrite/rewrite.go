// Package rewrite turns a package's source into one that runs under the
// explorer. It edits text rather than syntax trees, and marks every piece that
// it moves with a line directive, so that positions stay the user's own.
package rewrite

import (
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/token"
	"go/types"
	"go/version"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Package is type-checked source.
type Package struct {
	Files   *token.FileSet
	Syntax  []*ast.File
	Sources [][]byte // of each file in Syntax
	Types   *types.Package
	Info    *types.Info // from NewInfo
	// Assembly is the text of the package's assembly files.
	Assembly string
	// Dependency says that the package is not of the module under test.
	Dependency bool
}

// NewInfo returns an Info that records what Rewrite needs.
func NewInfo() *types.Info {
	return &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
	}
}

// StandIns says where the carried packages are, and what they stand in for.
type StandIns struct {
	// Root is the import path of the package standin, and Main that of testmain.
	Root, Main string
	// Names holds, for the path of a standard package, the names that have stand-ins.
	Names map[string]map[string]bool
}

// A Result is a rewritten package.
type Result struct {
	// Sources has the new text of each file in Package.Syntax.
	Sources []string
	// Tests names the package's tests, in order.
	Tests []string
}

// Rewrite rewrites every file of a package.
func Rewrite(p *Package, standIns *StandIns) Result {
	var result Result
	plan := &initialization{Package: p}
	files := make([]*file, len(p.Syntax))
	for i, syntax := range p.Syntax {
		files[i] = newFile(p, standIns, syntax, string(p.Sources[i]))
		files[i].rewriteDeclarations(plan)
	}
	if len(files) > 0 {
		files[0].appendix.WriteString(plan.registration(files[0]))
	}
	for _, f := range files {
		result.Sources = append(result.Sources, f.assemble())
	}
	result.Tests = plan.tests
	return result
}

// prefix begins every name that generated code introduces.
const prefix = "lockstep_"

// oldestVersion is the first Go whose files can ask for a version of their own.
// It has the generics that stand-ins need, and still shares loop variables.
const oldestVersion = "go1.21"

// A file is one file being rewritten.
type file struct {
	*Package
	standIns *StandIns
	syntax   *ast.File
	tokens   *token.File
	source   string
	version  string

	keys        map[ast.Node]bool   // expressions that put pointers in a map's keys
	substitutes map[ast.Node]string // text that stands for a node for the time being
	imports     map[string]string   // added: the name for each path
	used        map[types.Object]bool
	dotted      map[*types.Package]bool // still used through a dot import

	body     string // all that follows the imports
	appendix strings.Builder
}

func newFile(p *Package, standIns *StandIns, syntax *ast.File, source string) *file {
	f := &file{
		Package: p, standIns: standIns, syntax: syntax, tokens: p.Files.File(syntax.Pos()), source: source,
		version: version.Lang(p.Info.FileVersions[syntax]), keys: map[ast.Node]bool{}, substitutes: map[ast.Node]string{},
		imports: map[string]string{}, used: map[types.Object]bool{}, dotted: map[*types.Package]bool{},
	}
	if version.Compare(f.version, oldestVersion) < 0 {
		f.version = oldestVersion
	}
	ast.Inspect(syntax, f.findKeys)
	return f
}

func (f *file) between(from, to token.Pos) string {
	return f.source[f.tokens.Offset(from):f.tokens.Offset(to)]
}

// mark makes the text that follows it count as being at pos.
func (f *file) mark(pos token.Pos) string {
	position := f.tokens.Position(pos)
	return fmt.Sprintf("/*line :%d:%d*/", position.Line, max(position.Column, 1))
}

// text returns a node, rewritten, for use anywhere in the file.
func (f *file) text(node ast.Node) string {
	replacement, replaced := f.replace(node)
	if !replaced {
		replacement = f.inside(node)
	}
	return " " + f.mark(node.Pos()) + replacement
}

// inside returns a node with only its descendants rewritten.
func (f *file) inside(node ast.Node) string { return f.splice(node.Pos(), node.End(), node, f.replace) }

// splice copies source, replacing the outermost nodes below root that replace accepts.
func (f *file) splice(from, to token.Pos, root ast.Node, replace func(ast.Node) (string, bool)) string {
	var text strings.Builder
	ast.Inspect(root, func(node ast.Node) bool {
		if node == nil || node == root {
			return true
		}
		if node.End() <= from || node.Pos() >= to {
			return false
		}
		replacement, replaced := replace(node)
		if replaced {
			text.WriteString(f.between(from, node.Pos()) + replacement + f.mark(node.End()))
			from = node.End()
		}
		return !replaced
	})
	return text.String() + f.between(from, to)
}

func (f *file) replace(node ast.Node) (string, bool) {
	if substitute, ok := f.substitutes[node]; ok {
		return substitute, true
	}
	if f.keys[node] {
		f.keys[node] = false
		defer func() { f.keys[node] = true }()
		return f.call("Key", f.text(node)), true
	}
	switch node := node.(type) {
	case *ast.Ident:
		return f.identifier(node)
	case *ast.SelectorExpr:
		return f.selector(node)
	case *ast.CallExpr:
		return f.builtin(node)
	case *ast.UnaryExpr:
		return f.receive(node)
	case *ast.SendStmt:
		return f.call("To", f.text(node.Chan)) + ".Send(" + f.text(node.Value) + f.mark(node.Arrow) + ")", true
	case *ast.GoStmt:
		return f.goStatement(node), true
	case *ast.SelectStmt:
		return f.selectStatement(node), true
	case *ast.RangeStmt:
		return f.rangeStatement(node)
	case *ast.BlockStmt:
		return f.cgoBlock(node)
	}
	return "", false
}

// imported adds an import and returns its name.
func (f *file) imported(path string) string {
	if f.imports[path] == "" {
		f.imports[path] = prefix + strconv.Itoa(len(f.imports))
	}
	return f.imports[path]
}

// call returns a call of a function of the package standin.
func (f *file) call(function string, arguments ...string) string {
	return f.imported(f.standIns.Root) + "." + function + "(" + strings.Join(arguments, ", ") + ")"
}

// importsEnd is where the declarations other than imports begin.
func (f *file) importsEnd() token.Pos {
	end := f.syntax.Name.End()
	for _, declaration := range f.syntax.Decls {
		if general, ok := declaration.(*ast.GenDecl); ok && general.Tok == token.IMPORT {
			end = general.End()
		}
	}
	return end
}

func (f *file) assemble() string {
	var text strings.Builder
	// The go command has chosen the file already, so its constraint only sets the language.
	fmt.Fprintf(&text, "//go:build %s\n\n//line %s:1:1\n", f.version, f.tokens.Name())
	for line := range strings.Lines(strings.TrimPrefix(f.between(f.syntax.FileStart, f.syntax.Name.End()), "\ufeff")) {
		if trimmed := strings.TrimSpace(line); constraint.IsGoBuild(trimmed) || constraint.IsPlusBuild(trimmed) {
			line = "\n"
		}
		text.WriteString(line)
	}
	for _, path := range slices.Sorted(maps.Keys(f.imports)) {
		fmt.Fprintf(&text, "; import %s %q", f.imports[path], path)
	}
	text.WriteString(f.splice(f.syntax.Name.End(), f.importsEnd(), f.syntax, f.unusedImport))
	return text.String() + f.body + "\n" + f.appendix.String()
}

// unusedImport blanks an import whose every use now goes to a stand-in.
func (f *file) unusedImport(node ast.Node) (string, bool) {
	spec, ok := node.(*ast.ImportSpec)
	if !ok {
		return "", false
	}
	name := f.Info.PkgNameOf(spec)
	if name == nil || f.standIns.Names[name.Imported().Path()] == nil || f.used[name] || name.Name() == "." && f.dotted[name.Imported()] {
		return "", false
	}
	return "_ " + spec.Path.Value, true
}

// core returns the underlying type of an expression, or for a type parameter
// that of the types it stands for.
func (f *file) core(expression ast.Expr) types.Type { return coreOf(f.Info.TypeOf(expression)) }

func coreOf(of types.Type) types.Type {
	if of == nil {
		return nil
	}
	switch underlying := of.Underlying().(type) {
	case *types.Union:
		return coreOf(underlying.Term(0).Type())
	case *types.Interface:
		for embedded := range underlying.EmbeddedTypes() {
			if core := coreOf(embedded); !types.IsInterface(core) {
				return core
			}
		}
	}
	return of.Underlying()
}
