package naming

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// made stands among the kinds of step for the making of a channel.
const made = "make"

// calls has, for kinds of step, the methods and the functions of sync/atomic that take them.
var calls = map[opcode.Kind]*regexp.Regexp{
	opcode.Load: named(`Load\w*`), opcode.Store: named(`Store\w*`), opcode.Update: named(`(Add|Swap|And|Or)\w*`),
	opcode.CompareAndSwap: named(`CompareAndSwap\w*`),
	opcode.Lock:           named(`Lock`), opcode.AwaitReaders: named(`Lock`), opcode.Unlock: named(`Unlock`),
	opcode.ReadLock: named(`RLock`), opcode.ReadUnlock: named(`RUnlock`),
	opcode.TryLock: named(`TryLock`), opcode.TryReadLock: named(`TryRLock`),
	opcode.GroupAdd: named(`Add|Done|Go`), opcode.GroupWait: named(`Wait`),
	opcode.CondEnlist: named(`Wait`), opcode.CondWait: named(`Wait`),
	opcode.Signal: named(`Signal`), opcode.Broadcast: named(`Broadcast`),
	opcode.Read:  named(`Do|Load|Range`),
	opcode.Write: named(`Store|Clear|LoadOrStore|LoadAndDelete|Delete|Swap|CompareAnd\w+|Stop|Reset`),
}

func named(names string) *regexp.Regexp { return regexp.MustCompile(`^(` + names + `)$`) }

// An operation is a kind of step on a line.
type operation struct {
	line int
	kind string
}

// sources has, for each file that has been read, what each operation in it may be on.
type sources map[string]map[operation][]string

// operand is empty unless the line has only one thing that the step can be on.
func (s sources) operand(at search.Frame, kind string) string {
	if s[at.File] == nil {
		s[at.File] = read(at.File)
	}
	const longest = 40
	if found := s[at.File][operation{at.Line, kind}]; len(found) == 1 && len(found[0]) <= longest {
		return found[0]
	}
	return ""
}

// A reader notes operations as it walks a file.
type reader struct {
	files    *token.FileSet
	operands map[operation][]string
}

func read(path string) map[operation][]string {
	r := reader{token.NewFileSet(), map[operation][]string{}}
	if syntax, err := parser.ParseFile(r.files, path, nil, parser.SkipObjectResolution); err == nil {
		for node := range ast.Preorder(syntax) {
			r.visit(node)
		}
	}
	return r.operands
}

func (r reader) note(at token.Pos, kind string, operand ast.Expr) {
	if address, isUnary := operand.(*ast.UnaryExpr); isUnary && address.Op == token.AND {
		operand = address.X
	}
	key, text := operation{r.files.Position(at).Line, kind}, types.ExprString(ast.Unparen(operand))
	if !slices.Contains(r.operands[key], text) {
		r.operands[key] = append(r.operands[key], text)
	}
}

func (r reader) visit(node ast.Node) {
	switch node := node.(type) {
	case *ast.SendStmt:
		r.note(node.Arrow, opcode.Send.String(), node.Chan)
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			r.note(node.OpPos, opcode.Receive.String(), node.X)
		}
	case *ast.RangeStmt:
		r.note(node.For, opcode.Receive.String(), node.X)
	case *ast.CallExpr:
		r.visitCall(node)
	case *ast.KeyValueExpr:
		r.visitAssignment(node.Key, node.Value)
	case *ast.AssignStmt:
		for i := 0; i < len(node.Rhs) && len(node.Lhs) == len(node.Rhs); i++ {
			r.visitAssignment(node.Lhs[i], node.Rhs[i])
		}
	case *ast.ValueSpec:
		for i := 0; i < len(node.Values) && len(node.Names) == len(node.Values); i++ {
			r.visitAssignment(node.Names[i], node.Values[i])
		}
	}
}

func isNamed(expression ast.Expr, name string) bool {
	identifier, isIdentifier := expression.(*ast.Ident)
	return isIdentifier && identifier.Name == name
}

func (r reader) visitAssignment(target, value ast.Expr) {
	if call, isCall := value.(*ast.CallExpr); isCall && isNamed(call.Fun, "make") && len(call.Args) > 0 {
		switch call.Args[0].(type) {
		case *ast.MapType, *ast.ArrayType:
		default:
			r.note(call.Lparen, made, target)
		}
	}
}

func (r reader) visitCall(call *ast.CallExpr) {
	if isNamed(call.Fun, "close") && len(call.Args) == 1 {
		r.note(call.Lparen, opcode.Close.String(), call.Args[0])
	}
	selector, isSelector := call.Fun.(*ast.SelectorExpr)
	if !isSelector {
		return
	}
	operand := selector.X
	if isNamed(operand, "atomic") && len(call.Args) > 0 {
		operand = call.Args[0]
	}
	for kind, names := range calls {
		if names.MatchString(selector.Sel.Name) {
			r.note(call.Lparen, kind.String(), operand)
		}
	}
}
