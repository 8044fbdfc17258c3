package patch

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An edit changes a declaration that it finds by name. It adds no line, so positions stay Go's own.
//
// In its code, $0 stands for the receiver and $1, $2 and so on for the parameters. Packages that
// the code mentions are imported for it, if they are among importable.
type edit struct {
	// in names a function, as in "chansend" or "Mutex.Lock", or a type. Empty, it means every function.
	in    string
	place place
	// anchor is the beginning of each statement that the code goes before or after, or all of each expression
	// that it replaces.
	anchor, code string
	// applies, if not nil, says for which targets the edit is meant. It must find its anchor in all of those.
	applies func(Target) bool
}

type place uint8

const (
	atStart place = iota
	before
	after
	instead
	asField
)

func start(function, code string) edit { return edit{in: function, code: code} }

func field(structType, code string) edit { return edit{in: structType, place: asField, code: code} }

func insertBefore(function, statement, code string) edit {
	return edit{in: function, place: before, anchor: statement, code: code}
}

func insertAfter(function, statement, code string) edit {
	return edit{in: function, place: after, anchor: statement, code: code}
}

func replace(function, expression, code string) edit {
	return edit{in: function, place: instead, anchor: expression, code: code}
}

func (e edit) when(applies func(Target) bool) edit {
	e.applies = applies
	return e
}

func (e edit) String() string {
	return strings.TrimSpace(cmp.Or(e.in, "any function") + " " + e.anchor)
}

var importable = map[string]string{
	"runtime": "runtime", "unsafe": "unsafe", "io": "io", "sys": "internal/runtime/sys",
	"opcode": carriedRoot + "opcode", "handover": carriedRoot + "gotest/handover",
}

// A splice puts text in the place of the bytes from one offset to another.
type splice struct {
	from, to int
	text     string
}

// A source is one of Go's files, while it is being edited.
type source struct {
	text    string
	syntax  *ast.File
	splices []splice
}

func parse(path, text string) (*source, error) {
	syntax, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
	return &source{text: text, syntax: syntax}, err
}

func (s *source) offset(position token.Pos) int { return int(position - s.syntax.FileStart) }

func (s *source) textOf(node ast.Node) string {
	return s.text[s.offset(node.Pos()):s.offset(node.End())]
}

func (s *source) insert(at token.Pos, text string) {
	s.splices = append(s.splices, splice{s.offset(at), s.offset(at), text})
}

// apply reports whether the edit found its anchor in this file.
func (s *source) apply(e edit) bool {
	known := len(s.splices)
	for _, declaration := range s.syntax.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			if e.place != asField && declaration.Body != nil && (e.in == "" || e.in == nameOf(declaration)) {
				s.editFunction(declaration, e)
			}
		case *ast.GenDecl:
			for _, spec := range declaration.Specs {
				named, ok := spec.(*ast.TypeSpec)
				if !ok || e.place != asField || named.Name.Name != e.in {
					continue
				}
				if structure, ok := named.Type.(*ast.StructType); ok {
					s.insert(structure.Fields.Closing, e.code+" ")
				}
			}
		}
	}
	return len(s.splices) > known
}

func (s *source) editFunction(function *ast.FuncDecl, e edit) {
	code := parameterNames(function).Replace(e.code)
	if e.place == atStart {
		s.insert(function.Body.Lbrace+1, " "+code+";")
		return
	}
	ast.Inspect(function.Body, func(node ast.Node) bool {
		var statements []ast.Stmt
		switch node := node.(type) {
		case *ast.BlockStmt:
			statements = node.List
		case *ast.CaseClause:
			statements = node.Body
		case ast.Expr:
			if e.place == instead && s.textOf(node) == e.anchor {
				s.splices = append(s.splices, splice{s.offset(node.Pos()), s.offset(node.End()), code})
				return false
			}
		}
		for _, statement := range statements {
			switch {
			case e.place == instead || !strings.HasPrefix(s.textOf(statement), e.anchor):
			case e.place == before:
				s.insert(statement.Pos(), code+" ")
			default:
				s.insert(statement.End(), "; "+code)
			}
		}
		return true
	})
}

func nameOf(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return function.Name.Name
	}
	receiver := ""
	ast.Inspect(function.Recv.List[0].Type, func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok && receiver == "" {
			receiver = name.Name
		}
		return true
	})
	return receiver + "." + function.Name.Name
}

func parameterNames(function *ast.FuncDecl) *strings.Replacer {
	var pairs []string
	if function.Recv != nil && len(function.Recv.List[0].Names) > 0 {
		pairs = append(pairs, "$0", function.Recv.List[0].Names[0].Name)
	}
	position := 0
	for _, group := range function.Type.Params.List {
		for _, name := range group.Names {
			position++
			pairs = append(pairs, "$"+strconv.Itoa(position), name.Name)
		}
	}
	return strings.NewReplacer(pairs...)
}

// edited returns the file with its splices, and with the imports that they need.
func (s *source) edited() string {
	var added strings.Builder
	for _, each := range s.splices {
		added.WriteString(" " + each.text)
	}
	imported := map[string]bool{}
	for _, each := range s.syntax.Imports {
		imported[each.Path.Value] = imported[each.Path.Value] || each.Name == nil
	}
	for _, match := range qualifier.FindAllStringSubmatch(added.String(), -1) {
		if path := strconv.Quote(importable[match[1]]); path != `""` && !imported[path] {
			imported[path] = true
			s.insert(s.syntax.Name.End(), fmt.Sprintf("; import %s", path))
		}
	}
	slices.SortStableFunc(s.splices, func(a, b splice) int { return a.from - b.from })
	var text strings.Builder
	done := 0
	for _, each := range s.splices {
		text.WriteString(s.text[done:each.from] + each.text)
		done = each.to
	}
	return text.String() + s.text[done:]
}

var qualifier = regexp.MustCompile(`[^.\w](\w+)\.[A-Z]`)

// mayBeIn is a quick look at a file's text. It is never false of one that has the anchor.
func (e edit) mayBeIn(text string) bool {
	switch _, method, isMethod := strings.Cut(e.in, "."); {
	case e.in == "":
		return strings.Contains(text, e.anchor)
	case e.place == asField:
		return strings.Contains(text, "type "+e.in)
	case isMethod:
		return strings.Contains(text, ") "+method+"(")
	}
	return strings.Contains(text, "func "+e.in+"(") || strings.Contains(text, "func "+e.in+"[")
}
