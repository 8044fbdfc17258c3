package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"strings"
)

// A Kind is a way to change code mechanically. Dropped code stays behind a constant condition,
// so that nothing becomes unused and every mutant compiles.
type Kind string

// The kinds.
const (
	// DropCall skips a call whose result is not used.
	DropCall Kind = "drop-call"
	// DropCondition removes one side of && or ||, or an if that has no else.
	DropCondition Kind = "drop-condition"
	// MoveBoundary trades < for <=, or > for >=, or the other way.
	MoveBoundary Kind = "move-boundary"
	// DropLock skips a Lock, and the Unlocks that go with it.
	DropLock Kind = "drop-lock"
	// DropWakeUp is DropCall for a call that wakes another thread.
	DropWakeUp Kind = "drop-wake-up"
	// SplitAtomic makes a load and a store of an atomic update.
	SplitAtomic Kind = "split-atomic"
	// SwapSteps trades two neighbouring statements, of which at least one acts on other threads.
	SwapSteps Kind = "swap-steps"
)

// Kinds lists them all.
var Kinds = []Kind{DropCall, DropCondition, MoveBoundary, DropLock, DropWakeUp, SplitAtomic, SwapSteps}

var (
	wakesUp  = regexp.MustCompile(`^([wW]ake.*|Unpark|Signal|Broadcast|Interrupt|Done)$`)
	locks    = regexp.MustCompile(`^R?(Lock|Unlock)$`)
	boundary = map[token.Token]string{token.LSS: "<=", token.LEQ: "<", token.GTR: ">=", token.GEQ: ">"}
	unlockOf = map[string]string{"Lock": "Unlock", "RLock": "RUnlock"}
	// splits gives each update as a function's body, from the atomic and the arguments.
	splits = map[string]string{
		"Add":            "next := %[1]s.Load() + (%[2]s); %[1]s.Store(next); return next",
		"Swap":           "last := %[1]s.Load(); %[1]s.Store(%[2]s); return last",
		"Or":             "last := %[1]s.Load(); %[1]s.Store(last | (%[2]s)); return last",
		"And":            "last := %[1]s.Load(); %[1]s.Store(last & (%[2]s)); return last",
		"CompareAndSwap": "if %[1]s.Load() != (%[2]s) { return false }; %[1]s.Store(%[3]s); return true",
	}
)

// A sourceFile collects its mutants.
type sourceFile struct {
	name, text string
	positions  *token.FileSet
	syntax     *ast.File
	// atomics gives the type that each atomic field or variable of the package holds, by its name.
	atomics map[string]string
	mutants []Mutant
}

func (f *sourceFile) offset(position token.Pos) int { return f.positions.Position(position).Offset }

func (f *sourceFile) code(node ast.Node) string {
	return f.text[f.offset(node.Pos()):f.offset(node.End())]
}

func (f *sourceFile) replace(node ast.Node, text string) edit {
	return edit{f.offset(node.Pos()), f.offset(node.End()), text}
}

func (f *sourceFile) skip(statement ast.Stmt) edit {
	return f.replace(statement, "if false { "+f.code(statement)+" }")
}

// add records a mutant, whose edits must be in order. It is placed at the first.
func (f *sourceFile) add(kind Kind, code string, edits ...edit) {
	before := f.text[:edits[0].from]
	f.mutants = append(f.mutants, Mutant{
		Kind: kind, File: f.name, Code: strings.Join(strings.Fields(code), " "), source: f.text, edits: edits,
		Line: 1 + strings.Count(before, "\n"), Column: len(before) - strings.LastIndex(before, "\n"),
	})
}

func (f *sourceFile) noteAtomics(node ast.Node) bool {
	var names []*ast.Ident
	var declared ast.Expr
	switch node := node.(type) {
	case *ast.Field:
		names, declared = node.Names, node.Type
	case *ast.ValueSpec:
		names, declared = node.Names, node.Type
	}
	for _, name := range names {
		if declared == nil {
			break
		}
		if held, isAtomic := strings.CutPrefix(f.code(declared), "atomic."); isAtomic {
			f.atomics[name.Name] = strings.ToLower(held)
			if target, isPointer := strings.CutPrefix(held, "Pointer["); isPointer {
				f.atomics[name.Name] = "*" + strings.TrimSuffix(target, "]")
			}
		}
	}
	return true
}

func (f *sourceFile) mutate(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.GenDecl:
		return node.Tok != token.CONST
	case *ast.BlockStmt:
		f.mutateStatements(node.List)
	case *ast.CaseClause:
		f.mutateStatements(node.Body)
	case *ast.IfStmt:
		if node.Else == nil {
			f.add(DropCondition, "if "+f.code(node.Cond), f.replace(node.Cond, "("+f.code(node.Cond)+") && false"))
		}
	case *ast.BinaryExpr:
		f.mutateOperator(node)
	case *ast.CallExpr:
		f.splitAtomic(node)
	}
	return true
}

func (f *sourceFile) mutateOperator(node *ast.BinaryExpr) {
	if moved, compares := boundary[node.Op]; compares {
		at := f.offset(node.OpPos)
		f.add(MoveBoundary, f.code(node), edit{at, at + len(node.Op.String()), moved})
	}
	neutral, joins := map[token.Token]string{token.LAND: "true ||", token.LOR: "false &&"}[node.Op]
	for _, side := range []ast.Expr{node.X, node.Y} {
		// The parts of a longer chain are dropped one at a time, when their turn comes.
		if chain, isBinary := side.(*ast.BinaryExpr); joins && (!isBinary || chain.Op != node.Op) {
			f.add(DropCondition, f.code(side), f.replace(side, "("+neutral+" ("+f.code(side)+"))"))
		}
	}
}

// callee splits what a call names into its receiver, which may be empty, and the function.
func (f *sourceFile) callee(call *ast.CallExpr) (receiver, function string) {
	if selector, isMethod := call.Fun.(*ast.SelectorExpr); isMethod {
		return f.code(selector.X), selector.Sel.Name
	}
	return "", f.code(call.Fun)
}

// heldBy returns the type in the atomic that an expression names, or "" if it names none.
func (f *sourceFile) heldBy(receiver string) string {
	return f.atomics[receiver[strings.LastIndex(receiver, ".")+1:]]
}

func (f *sourceFile) splitAtomic(call *ast.CallExpr) {
	receiver, function := f.callee(call)
	body, result := splits[function], f.heldBy(receiver)
	if body == "" || result == "" {
		return
	}
	if function == "CompareAndSwap" {
		result = "bool"
	}
	operands := []any{receiver}
	for _, argument := range call.Args {
		operands = append(operands, f.code(argument))
	}
	f.add(SplitAtomic, f.code(call), f.replace(call, "func() "+result+" { "+fmt.Sprintf(body, operands...)+" }()"))
}

// callIn returns the call that a statement consists of, or nil.
func callIn(statement ast.Node) *ast.CallExpr {
	switch statement := statement.(type) {
	case *ast.ExprStmt:
		call, _ := statement.X.(*ast.CallExpr)
		return call
	case *ast.DeferStmt:
		return statement.Call
	}
	return nil
}

func (f *sourceFile) mutateStatements(list []ast.Stmt) {
	for index, statement := range list {
		if call := callIn(statement); call != nil {
			f.dropCall(call, statement, list[index+1:])
		}
		if index == 0 {
			continue
		}
		first := list[index-1]
		if isSimple(first) && isSimple(statement) && (f.isStep(first) || f.isStep(statement)) {
			f.add(SwapSteps, f.code(first)+"; "+f.code(statement),
				f.replace(first, f.code(statement)), f.replace(statement, f.code(first)))
		}
	}
}

func (f *sourceFile) dropCall(call *ast.CallExpr, statement ast.Stmt, later []ast.Stmt) {
	switch receiver, function := f.callee(call); {
	case unlockOf[function] != "":
		edits := append([]edit{f.skip(statement)}, f.skipUnlocks(receiver+"."+unlockOf[function], later)...)
		f.add(DropLock, f.code(statement), edits...)
	case wakesUp.MatchString(function):
		f.add(DropWakeUp, f.code(statement), f.skip(statement))
	case function != "panic" && !locks.MatchString(function):
		f.add(DropCall, f.code(statement), f.skip(statement))
	}
}

// skipUnlocks drops the calls of unlock, on early exits too, up to the first that is not nested.
func (f *sourceFile) skipUnlocks(unlock string, statements []ast.Stmt) (edits []edit) {
	unlocks := func(node ast.Node) bool { return callIn(node) != nil && f.code(callIn(node).Fun) == unlock }
	for _, statement := range statements {
		for node := range ast.Preorder(statement) {
			if unlocks(node) {
				edits = append(edits, f.skip(node.(ast.Stmt)))
			}
		}
		if unlocks(statement) {
			break
		}
	}
	return edits
}

// isSimple is true of a statement that can move without breaking the build.
func isSimple(statement ast.Stmt) bool {
	switch statement := statement.(type) {
	case *ast.ExprStmt, *ast.IncDecStmt:
		return true
	case *ast.AssignStmt:
		return statement.Tok != token.DEFINE
	}
	return false
}

// isStep reports whether a statement uses an atomic or a lock, or wakes a thread.
func (f *sourceFile) isStep(statement ast.Stmt) bool {
	for node := range ast.Preorder(statement) {
		if call, isCall := node.(*ast.CallExpr); isCall {
			receiver, function := f.callee(call)
			if locks.MatchString(function) || f.heldBy(receiver) != "" || wakesUp.MatchString(function) {
				return true
			}
		}
	}
	return false
}
