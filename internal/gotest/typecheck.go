package gotest

import (
	"cmp"
	"fmt"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/gotest/rewrite"
)

// goVersion is the module's go line, or what the go command assumes without one.
func (m *listedModule) goVersion() string { return "go" + cmp.Or(m.GoVersion, "1.16") }

func (l *listed) sourceFiles() []string { return slices.Concat(l.GoFiles, l.CgoFiles) }

// typeCheck loads one package from source, and its imports from what go list
// compiled. go/packages would do the same at the price of more go commands.
func (b *Builder) typeCheck(source *listed) (*rewrite.Package, error) {
	checked := &rewrite.Package{Files: token.NewFileSet(), Info: rewrite.NewInfo()}
	for _, name := range source.sourceFiles() {
		path := filepath.Join(source.Dir, name)
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		syntax, err := parser.ParseFile(checked.Files, path, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		checked.Syntax, checked.Sources = append(checked.Syntax, syntax), append(checked.Sources, text)
	}
	for _, name := range source.SFiles {
		text, err := os.ReadFile(filepath.Join(source.Dir, name))
		if err != nil {
			return nil, err
		}
		checked.Assembly += string(text)
	}
	config := types.Config{
		GoVersion: source.Module.goVersion(), Sizes: types.SizesFor("gc", b.toolchain.GOARCH),
		FakeImportC: true, Error: func(error) {}, // C's types are unknown, and the rest is still wanted
		Importer: importer.ForCompiler(checked.Files, "gc", func(path string) (io.ReadCloser, error) {
			imported := b.listed[cmp.Or(source.ImportMap[path], path)]
			if imported == nil {
				return nil, fmt.Errorf("go list did not describe %s", path)
			}
			return os.Open(imported.Export)
		}),
	}
	var err error
	if checked.Types, err = config.Check(source.path(), checked.Files, checked.Syntax, checked.Info); err != nil &&
		len(source.CgoFiles) == 0 {
		return nil, fmt.Errorf("%w; if %s is newer than lockstep's own Go, install lockstep again",
			err, b.toolchain.GOVERSION)
	}
	return checked, nil
}
