package rewrite

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/frames"
)

func (f *file) identifier(name *ast.Ident) (string, bool) {
	object := f.Info.Uses[name] // first, since an embedded field defines a name too
	if object == nil {
		object = f.Info.Defs[name]
	}
	if !isPackageLevel(object) {
		return "", false
	}
	if object.Pkg() == f.Types {
		return frames.RenamedPrefix + name.Name, f.isTest(object)
	}
	replacement, original := f.foreignName(object, "")
	f.dotted[object.Pkg()] = f.dotted[object.Pkg()] || original
	return replacement, true
}

func isPackageLevel(object types.Object) bool {
	return object != nil && object.Pkg() != nil && object.Parent() == object.Pkg().Scope()
}

func (f *file) selector(selector *ast.SelectorExpr) (string, bool) {
	if name, ok := selector.X.(*ast.Ident); ok {
		if imported, ok := f.Info.Uses[name].(*types.PkgName); ok && f.Info.Uses[selector.Sel] != nil {
			replacement, original := f.foreignName(f.Info.Uses[selector.Sel], name.Name+".")
			f.used[imported] = f.used[imported] || original
			return replacement, true
		}
	}
	selection := f.Info.Selections[selector]
	if selection == nil || selection.Kind() == types.FieldVal {
		return "", false
	}
	method := selection.Obj().(*types.Func).FullName()
	if slices.Contains(reflectedMethods, method) && selection.Kind() == types.MethodVal {
		return f.call("Reflected", f.receiver(selector.X, selection)) + "." + selector.Sel.Name, true
	}
	if wrapper := wrapperFor(methods, method); wrapper != "" {
		return f.call(wrapper, strconv.Quote(method), f.inside(selector)), true
	}
	return "", false
}

// receiver spells out the embedded fields and the pointer through which a method reaches its value.
func (f *file) receiver(operand ast.Expr, selection *types.Selection) string {
	text, of, path := f.text(operand), selection.Recv(), selection.Index()
	for _, index := range path[:len(path)-1] {
		if pointer, ok := of.Underlying().(*types.Pointer); ok {
			of = pointer.Elem()
		}
		field := of.Underlying().(*types.Struct).Field(index)
		if of = field.Type(); field.Exported() { // the next is promoted through one that is not
			text += "." + field.Name()
		}
	}
	if _, ok := of.Underlying().(*types.Pointer); ok {
		return "*" + text
	}
	return text
}

// foreignName rewrites a reference to another package's object, and reports
// whether the result still refers to that package.
func (f *file) foreignName(object types.Object, qualifier string) (replacement string, original bool) {
	path, name := object.Pkg().Path(), object.Name()
	function, isFunction := object.(*types.Func)
	switch {
	case f.standIns.Names[path][name]:
		return f.imported(f.standIns.Root+"/"+path) + "." + name, false
	case isFunction && f.standIns.Names[path]["Global"] && !strings.HasPrefix(name, "New"):
		return f.imported(f.standIns.Root+"/"+path) + ".Global." + name, false
	case f.isTest(object):
		return qualifier + frames.RenamedPrefix + name, true
	case slices.Contains(outsideVariables, path+"."+name):
		return "(*" + f.call("Variable", strconv.Quote(path+"."+name), "&"+qualifier+name) + ")", true
	case isFunction && function.Signature().TypeParams() == nil && wrapperFor(functions[path], name) != "":
		return f.call(wrapperFor(functions[path], name), strconv.Quote(path+"."+name), qualifier+name), true
	}
	return qualifier + name, true
}

func (f *file) builtin(call *ast.CallExpr) (string, bool) {
	name, ok := ast.Unparen(call.Fun).(*ast.Ident)
	if !ok || !f.Info.Types[call.Fun].IsBuiltin() {
		return "", false
	}
	if name.Name == "recover" {
		return f.call("Recovered", f.inside(call)), true
	}
	if len(call.Args) == 0 {
		return "", false
	}
	if _, isChannel := f.core(call.Args[0]).(*types.Chan); !isChannel {
		return "", false
	}
	switch name.Name {
	case "make":
		return f.call("Make", f.inside(call)), true
	case "close":
		return f.call("Close", f.text(call.Args[0])), true
	case "len":
		return f.call("Length", f.text(call.Args[0])), true
	}
	return "", false
}

func (f *file) receive(receive *ast.UnaryExpr) (string, bool) {
	if receive.Op != token.ARROW {
		return "", false
	}
	if _, commaOK := f.Info.TypeOf(receive).(*types.Tuple); commaOK {
		return f.call("ReceiveOK", f.text(receive.X)), true
	}
	return f.call("Receive", f.text(receive.X)), true
}

// findKeys notes the expressions that may add a key with pointers in it to a map.
func (f *file) findKeys(node ast.Node) bool {
	var targets []ast.Expr
	switch node := node.(type) {
	case *ast.AssignStmt:
		targets = node.Lhs
	case *ast.IncDecStmt:
		targets = []ast.Expr{node.X}
	case *ast.CompositeLit:
		for _, element := range node.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				f.noteKey(node, pair.Key)
			}
		}
	}
	for _, target := range targets {
		if index, ok := ast.Unparen(target).(*ast.IndexExpr); ok {
			f.noteKey(index.X, index.Index)
		}
	}
	return true
}

func (f *file) noteKey(container, key ast.Expr) {
	if literal, ok := key.(*ast.CompositeLit); ok && literal.Type == nil {
		return // it has no type outside its map
	}
	if _, isMap := f.core(container).(*types.Map); isMap && !f.Info.Types[key].IsNil() && hasPointers(f.Info.TypeOf(key)) {
		f.keys[key] = true
	}
}

func hasPointers(of types.Type) bool {
	if of == nil {
		return false
	}
	switch underlying := coreOf(of).(type) {
	case *types.Basic:
		return underlying.Kind() == types.UnsafePointer
	case *types.Array:
		return hasPointers(underlying.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(underlying.Fields()), func(field *types.Var) bool { return hasPointers(field.Type()) })
	}
	return true
}

// cgoBlock makes a block escape if one of its own statements calls C. The call
// itself cannot be wrapped, since it looks the same as a conversion.
func (f *file) cgoBlock(block *ast.BlockStmt) (string, bool) {
	if !slices.ContainsFunc(f.syntax.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` }) {
		return "", false
	}
	var first *ast.SelectorExpr
	ast.Inspect(block, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok && first == nil {
			if selector, ok := call.Fun.(*ast.SelectorExpr); ok && types.ExprString(selector.X) == "C" {
				first = selector
			}
		}
		_, nested := node.(*ast.BlockStmt)
		return node == block || !nested || holdsClauses(node.(*ast.BlockStmt))
	})
	if first == nil || holdsClauses(block) {
		return "", false
	}
	escape := f.call("Foreign", strconv.Quote("calls C."+first.Sel.Name))
	return "{" + f.mark(first.Pos()) + escape + ";" + f.mark(block.Lbrace+1) + f.inside(block)[1:], true
}

// holdsClauses reports whether block is the body of a switch or a select.
func holdsClauses(block *ast.BlockStmt) bool {
	if len(block.List) == 0 {
		return false
	}
	switch block.List[0].(type) {
	case *ast.CaseClause, *ast.CommClause:
		return true
	}
	return false
}
