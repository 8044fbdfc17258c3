package seam_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// escapes lists the syntax in file that the explorer could not control.
// golangci-lint forbids the imports and calls that would escape it.
func escapes(positions *token.FileSet, file *ast.File, info *types.Info) (found []string) {
	for node := range ast.Preorder(file) {
		what := ""
		switch node := node.(type) {
		case *ast.GoStmt:
			what = "a go statement"
		case *ast.ChanType, *ast.SelectStmt, *ast.SendStmt:
			what = "a channel"
		case *ast.UnaryExpr:
			if node.Op == token.ARROW {
				what = "a channel"
			}
		case *ast.RangeStmt:
			if _, isMap := info.TypeOf(node.X).Underlying().(*types.Map); isMap {
				what = "map order"
			}
		case *ast.SelectorExpr:
			if name := types.ExprString(node); slices.Contains([]string{"maps.All", "maps.Keys", "maps.Values"}, name) {
				what = "map order"
			}
		}
		if what != "" {
			found = append(found, fmt.Sprintf("%s: %s", positions.Position(node.Pos()), what))
		}
	}
	return found
}

func TestTheRuntimeStaysBehindTheSeam(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, "../...")
	if err != nil || packages.PrintErrors(loaded) > 0 || len(loaded) < 5 {
		t.Fatalf("loading the runtime gave %d packages: %v", len(loaded), err)
	}
	for _, each := range loaded {
		if strings.Contains(each.PkgPath, "/runtime/seam") {
			continue
		}
		for _, file := range each.Syntax {
			for _, escape := range escapes(each.Fset, file, each.TypesInfo) {
				t.Error(escape)
			}
		}
	}
}

func TestEscapesAreFound(t *testing.T) {
	positions, info := token.NewFileSet(), &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	file, err := parser.ParseFile(positions, "bad.go", "package bad; func f(c chan int, m map[int]int) { go f(c, m); <-c; for range m {} }", 0)
	if err == nil {
		_, err = new(types.Config).Check("bad", positions, []*ast.File{file}, info)
	}
	if found := escapes(positions, file, info); err != nil || len(found) != 4 {
		t.Errorf("found %q, want four: %v", found, err)
	}
}
