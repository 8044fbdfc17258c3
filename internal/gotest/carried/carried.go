// Package carried makes a module of the explorer, the seam and the stand-ins,
// for a user's build to import. The binary holds their source, so that needs no
// checkout and no network.
package carried

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"github.com/lockstep/lockstep/internal/gotest/rewrite"
)

// Source has the folders to carry. Only the module's root package can embed them all,
// and it may export nothing, so it sets this when the command imports it.
var Source fs.FS

// Path is the carried module's. It is not lockstep's own, which the program
// under test may depend on in any version.
const Path = "lockstep.invalid"

// GoVersion is the oldest Go that builds the module.
const GoVersion = "go1.26"

const (
	home        = "github.com/lockstep/lockstep/"
	standInRoot = "gotest/standin"
)

// A Module is the carried module's files.
type Module struct {
	Files fstest.MapFS
	// Digest changes whenever a file does.
	Digest   string
	StandIns *rewrite.StandIns
}

// Load builds the module in memory.
func Load() (*Module, error) {
	module := &Module{
		// An old version, with a newer one on each file, forces none on the user's module.
		Files: fstest.MapFS{"go.mod": {Data: []byte("module " + Path + "\n\ngo 1.0\n"), Mode: 0o644}},
		StandIns: &rewrite.StandIns{Root: Path + "/" + standInRoot, Main: Path + "/gotest/testmain",
			Names: map[string]map[string]bool{}},
	}
	digest := sha256.New()
	err := fs.WalkDir(Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
			return err
		}
		data, err := fs.ReadFile(Source, name)
		if err != nil {
			return err
		}
		name = strings.TrimPrefix(name, "internal/")
		if path.Ext(name) == ".go" {
			data = []byte(relocate(string(data)))
			err = module.noteStandIns(name, data)
		}
		module.Files[name] = &fstest.MapFile{Data: data, Mode: 0o644}
		fmt.Fprintf(digest, "%q %q", name, data)
		return err
	})
	module.Digest = fmt.Sprintf("%.8x", digest.Sum(nil))
	return module, err
}

// relocate moves a file out of internal/, and gives it its Go version.
func relocate(source string) string {
	source = strings.NewReplacer(`"`+home+"internal/", `"`+Path+"/", `"`+home, `"`+Path+"/").Replace(source)
	if first, rest, _ := strings.Cut(source, "\n"); constraint.IsGoBuild(strings.TrimSpace(first)) {
		return fmt.Sprintf("//go:build %s && (%s)\n%s",
			GoVersion, strings.TrimSpace(strings.TrimPrefix(first, "//go:build")), rest)
	}
	return "//go:build " + GoVersion + "\n\n" + source
}

// noteStandIns records the names that a file of a stand-in package declares.
func (m *Module) noteStandIns(name string, data []byte) error {
	standard, found := strings.CutPrefix(path.Dir(name), standInRoot+"/")
	if !found {
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, data, 0)
	if err != nil {
		return err
	}
	if m.StandIns.Names[standard] == nil {
		m.StandIns.Names[standard] = map[string]bool{}
	}
	for declared := range file.Scope.Objects {
		m.StandIns.Names[standard][declared] = ast.IsExported(declared)
	}
	return nil
}
