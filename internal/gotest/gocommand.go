package gotest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/gotest/carried"
	"github.com/lockstep/lockstep/internal/scratch"
	"github.com/lockstep/lockstep/internal/worker"
)

// A toolchain is the Go that the user's own go command would use.
type toolchain struct {
	GOROOT, GOVERSION, GOMODCACHE, GOMOD, GOWORK, GOARCH, GOTMPDIR string

	// temporary holds what is built. Remove it.
	temporary *scratch.Folder
}

func findToolchain(ctx context.Context, folder string) (*toolchain, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("exploring Go tests needs Go: %w", err)
	}
	command := exec.CommandContext(ctx, "go", "env", "-json")
	command.Dir = folder
	output, err := worker.Output(command)
	if err != nil {
		return nil, err
	}
	var found toolchain
	if err := json.Unmarshal(output, &found); err != nil {
		return nil, fmt.Errorf("reading go env: %w", err)
	}
	if release, _, _ := strings.Cut(found.GOVERSION, " "); version.IsValid(release) &&
		version.Compare(release, carried.GoVersion) < 0 {
		return nil, fmt.Errorf("exploring Go tests needs %s or later, and this is %s", carried.GoVersion, release)
	}
	found.temporary, err = scratch.New()
	return &found, err
}

// run runs the go command in folder, with more settings in its environment.
func (t *toolchain) run(ctx context.Context, folder string, settings []string, arguments ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, filepath.Join(t.GOROOT, "bin", "go"), arguments...)
	command.Dir = folder
	// The go command leaves its own temporary folder behind when it is killed.
	command.Env = slices.Concat(command.Environ(), settings,
		[]string{"GOTOOLCHAIN=local", "GOTMPDIR=" + cmp.Or(t.GOTMPDIR, t.temporary.Path)})
	return worker.Output(command)
}

// A listed is a package as go list describes it.
type listed struct {
	ImportPath, Name, Dir, Export, ForTest string
	Standard, DepOnly                      bool
	GoFiles, CgoFiles, SFiles, Deps        []string
	ImportMap                              map[string]string
	Module                                 *listedModule
}

type listedModule struct{ Path, Version, Dir, GoMod, GoVersion string }

// path is the import path without the name of the test that the package is built for.
func (l *listed) path() string {
	path, _, _ := strings.Cut(l.ImportPath, " ")
	return path
}

// list compiles the packages and their tests as they are, so that a mistake in
// them is reported in the compiler's own words, and describes all that they use.
func (t *toolchain) list(ctx context.Context, options Options) ([]*listed, error) {
	arguments := []string{
		"list", "-export", "-deps", "-test", fmt.Sprint("-race=", options.Race),
		"-json=ImportPath,Name,Dir,Export,ForTest,Standard,DepOnly,GoFiles,CgoFiles,SFiles,Deps,ImportMap,Module", "--",
	}
	output, err := t.run(ctx, options.Folder, nil, append(arguments, options.Patterns...)...)
	if err != nil {
		return nil, err
	}
	var packages []*listed
	for decoder := json.NewDecoder(bytes.NewReader(output)); ; {
		next := new(listed)
		switch err := decoder.Decode(next); {
		case errors.Is(err, io.EOF):
			return packages, nil
		case err != nil:
			return nil, fmt.Errorf("reading go list: %w", err)
		case next.Standard && !next.DepOnly:
			return nil, fmt.Errorf("%s is in the standard library, which is not rewritten", next.path())
		case !next.Standard && next.Module == nil && !strings.HasSuffix(next.ImportPath, ".test"):
			return nil, fmt.Errorf("%s is in no module; name packages of a module, not files", next.path())
		}
		packages = append(packages, next)
	}
}
