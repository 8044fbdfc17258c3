package rewrite

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"path/filepath"
	"strconv"
	"strings"
)

// goStatement evaluates the function and its arguments here, and calls it there.
func (f *file) goStatement(statement *ast.GoStmt) string {
	var text strings.Builder
	operands := f.operands(statement.Call.Fun, nil)
	for _, argument := range statement.Call.Args {
		operands = f.operands(argument, operands)
	}
	for i, operand := range operands {
		names := []string{fmt.Sprintf("%soperand%d", prefix, i)}
		if results, ok := f.Info.TypeOf(operand).(*types.Tuple); ok {
			for j := 1; j < results.Len(); j++ {
				names = append(names, fmt.Sprintf("%s_%d", names[0], j))
			}
		}
		fmt.Fprintf(&text, "%s :=%s; ", strings.Join(names, ", "), f.text(operand))
		f.substitutes[operand] = strings.Join(names, ", ") + f.mark(statement.Go)
	}
	body := "func() {" + f.text(statement.Call) + "}"
	if signature, ok := f.core(statement.Call.Fun).(*types.Signature); ok && len(operands) == 1 && signature.String() == "func()" {
		body = f.substitutes[operands[0]] // spares the thread a frame that the source does not have
	}
	for _, operand := range operands {
		delete(f.substitutes, operand)
	}
	return "{" + text.String() + f.mark(statement.Go) + f.call("Go", strconv.Quote(f.threadName(statement)), body) + "}"
}

// operands appends the parts of an expression that must be saved in variables.
// What is constant, untyped or generic stays in the call, which gives it its type.
func (f *file) operands(expression ast.Expr, found []ast.Expr) []ast.Expr {
	value := f.Info.Types[expression]
	if value.Type == nil || value.Value != nil || value.IsNil() || value.IsBuiltin() || f.namesFunction(expression) {
		return found
	}
	switch expression := expression.(type) {
	case *ast.ParenExpr:
		return f.operands(expression.X, found)
	case *ast.UnaryExpr:
		if expression.Op != token.AND && expression.Op != token.ARROW {
			return f.operands(expression.X, found)
		}
	case *ast.BinaryExpr:
		if operator := expression.Op; operator != token.LAND && operator != token.LOR {
			return f.operands(expression.Y, f.operands(expression.X, found))
		}
	}
	return append(found, expression)
}

func (f *file) namesFunction(expression ast.Expr) bool {
	switch expression := expression.(type) {
	case *ast.IndexExpr:
		return f.namesFunction(expression.X)
	case *ast.IndexListExpr:
		return f.namesFunction(expression.X)
	case *ast.SelectorExpr:
		return f.namesFunction(expression.Sel)
	case *ast.Ident:
		function, ok := f.Info.Uses[expression].(*types.Func)
		return ok && function.Signature().Recv() == nil
	}
	return false
}

func (f *file) threadName(statement *ast.GoStmt) string {
	switch function := statement.Call.Fun.(type) {
	case *ast.Ident:
		return function.Name
	case *ast.SelectorExpr:
		return function.Sel.Name
	}
	position := f.tokens.Position(statement.Go)
	return fmt.Sprintf("go@%s:%d", filepath.Base(position.Filename), position.Line)
}

// selectStatement makes a switch, in which break and labels mean the same.
func (f *file) selectStatement(statement *ast.SelectStmt) string {
	var names, operations, cases []string
	var clauses strings.Builder
	hasDefault := false
	for i, each := range statement.Body.List {
		clause := each.(*ast.CommClause)
		if clause.Comm == nil {
			hasDefault = true
			clauses.WriteString("default:")
		} else {
			name := fmt.Sprintf("%scase%d", prefix, len(names))
			operation, asCase, assignment := f.communication(clause.Comm, name)
			fmt.Fprintf(&clauses, "case %d:%s", len(names), assignment)
			names, operations, cases = append(names, name), append(operations, operation), append(cases, asCase)
		}
		end := statement.Body.Rbrace
		if i+1 < len(statement.Body.List) {
			end = statement.Body.List[i+1].Pos()
		}
		clauses.WriteString(f.mark(clause.Colon+1) + f.splice(clause.Colon+1, end, clause, f.replace) + "\n;") // a label needs a statement
	}
	if !hasDefault {
		clauses.WriteString("default: for {}") // unreachable, but keeps a terminating statement one
	}
	setup := ""
	if len(names) > 0 {
		setup = strings.Join(names, ", ") + " := " + strings.Join(operations, ", ") + ";"
	}
	choice := f.call("Select", append([]string{strconv.FormatBool(hasDefault)}, cases...)...)
	return "switch " + setup + f.mark(statement.Select) + choice + " {" + clauses.String() + "}"
}

// communication rewrites the head of a select's clause, whose state goes by name.
func (f *file) communication(head ast.Stmt, name string) (operation, asCase, assignment string) {
	var receive ast.Expr
	switch head := head.(type) {
	case *ast.SendStmt:
		return f.call("To", f.text(head.Chan)) + ".Sending(" + f.text(head.Value) + ")", name, ""
	case *ast.ExprStmt:
		receive = head.X
	case *ast.AssignStmt:
		receive = head.Rhs[0]
		if f.substitutes[receive] = name + ".Value()"; len(head.Lhs) == 2 {
			f.substitutes[receive] = name + ".Result()"
		}
		assignment = f.text(head) + ";"
		delete(f.substitutes, receive)
	}
	return f.call("Receiving", f.text(ast.Unparen(receive).(*ast.UnaryExpr).X)), "&" + name + ".Case", assignment
}

// rangeStatement rewrites a loop over a channel or a map.
func (f *file) rangeStatement(statement *ast.RangeStmt) (string, bool) {
	const loop = prefix + "loop"
	var start string
	switch f.core(statement.X).(type) {
	case *types.Chan:
		start = f.call("RangeChannel", f.text(statement.X))
	case *types.Map:
		start = f.call("RangeMap", f.text(statement.X))
	default:
		return "", false
	}
	variables := [2]string{"_", "_"}
	for i, variable := range [2]ast.Expr{statement.Key, statement.Value} {
		if variable != nil {
			variables[i] = f.text(variable)
		}
	}
	targets, declared, operator := variables[0]+","+variables[1], loop, "="
	if statement.Tok == token.DEFINE {
		if version.Compare(f.version, "go1.22") >= 0 {
			operator = ":="
		} else {
			declared, start = loop+","+targets, f.call("Shared", start)
		}
	}
	return fmt.Sprintf("for %s := %s; %s%s.Next(); { %s %s %[4]s.Key, %[4]s.Value; %[7]s }",
		declared, start, f.mark(statement.For), loop, targets, operator, f.text(statement.Body)), true
}
