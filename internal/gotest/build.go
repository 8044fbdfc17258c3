// Package gotest explores ordinary Go tests. It builds each package's test
// binary from rewritten source, through an overlay that leaves the user's files
// as they are, and runs that binary once for each test.
package gotest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/lockstep/lockstep/internal/gotest/carried"
	"github.com/lockstep/lockstep/internal/gotest/rewrite"
)

// Options says what to build.
type Options struct {
	// Folder is where Patterns are resolved, as by go test.
	Folder   string
	Patterns []string
	Race     bool
}

// A Builder builds the test binaries of some packages. Close it.
type Builder struct {
	options   Options
	toolchain *toolchain
	goVersion string
	debug     []*modfile.Godebug

	cache         string
	carriedFolder string
	standIns      *rewrite.StandIns

	listed    map[string]*listed
	tested    []string
	placed    map[string]*placedModule
	rewritten map[rewriteKey]rewrite.Result
}

type rewriteKey struct {
	source     *listed
	dependency bool
}

// NewBuilder finds the packages. It fails with the go command's message if one
// of them, or one of their tests, does not compile.
func NewBuilder(ctx context.Context, options Options) (b *Builder, err error) {
	b = &Builder{
		options: options, listed: map[string]*listed{}, placed: map[string]*placedModule{},
		rewritten: map[rewriteKey]rewrite.Result{},
	}
	if b.toolchain, err = findToolchain(ctx, options.Folder); err != nil {
		return nil, err
	}
	if err := b.find(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Builder) find(ctx context.Context) error {
	packages, err := b.toolchain.list(ctx, b.options)
	if err != nil {
		return err
	}
	for _, each := range packages {
		b.listed[each.ImportPath] = each
		if path, isTest := strings.CutSuffix(each.ImportPath, ".test"); isTest && each.Name == "main" &&
			b.listed[path] != nil {
			b.tested = append(b.tested, path)
		}
	}
	if len(b.tested) == 0 {
		return fmt.Errorf("no test files in %s", strings.Join(b.options.Patterns, " "))
	}
	if b.goVersion, b.debug, err = b.toolchain.mainSettings(); err != nil {
		return err
	}
	module, err := carried.Load()
	if err != nil {
		return err
	}
	b.cache, b.standIns = cacheFolder(b.toolchain.temporary.Path), module.StandIns
	b.carriedFolder, err = b.keep("lockstep-"+module.Digest, module.Files)
	return err
}

// Close removes the rewritten source and the binaries.
func (b *Builder) Close() { b.toolchain.temporary.Remove() }

// Packages returns the import paths of those that have test files.
func (b *Builder) Packages() []string { return b.tested }

// A Binary is one package's rewritten tests.
type Binary struct {
	Package string
	Tests   []string

	path, folder         string
	race, bufferedTimers bool
}

// ErrUnsupported marks a package that compiles, but not once it is rewritten.
var ErrUnsupported = errors.New("the package does not compile once rewritten")

// Build builds a package's binary, unless wanted accepts none of its tests. The
// result lists only those that it accepts. It is valid with ErrUnsupported too.
func (b *Builder) Build(ctx context.Context, path string, wanted func(test string) bool) (*Binary, error) {
	tested := b.listed[path]
	binary := &Binary{Package: path, folder: tested.Dir, race: b.options.Race, bufferedTimers: b.bufferedTimers()}
	overlay, modules := map[string]string{}, map[string]*placedModule{}
	for _, name := range b.listed[path+".test"].Deps {
		source := b.listed[name]
		if source.Standard {
			continue
		}
		module, err := b.place(source)
		if err != nil {
			return nil, err
		}
		result, err := b.rewrite(source, source.Module.Path != tested.Module.Path)
		if err != nil {
			return nil, err
		}
		modules[module.Path] = module
		for _, test := range result.Tests {
			if wanted(test) && !slices.Contains(binary.Tests, test) { // the external tests may use a name again
				binary.Tests = append(binary.Tests, test)
			}
		}
		folder := module.folder + strings.TrimPrefix(source.Dir, module.original)
		for i, file := range source.sourceFiles() {
			overlay[filepath.Join(folder, file)] = result.Sources[i]
		}
		if source.Dir == tested.Dir {
			overlay[filepath.Join(folder, "lockstep_generated_main_test.go")] = fmt.Sprintf(testMain, tested.Name,
				b.standIns.Main)
		}
	}
	if len(binary.Tests) == 0 {
		return binary, nil
	}
	return binary, b.compile(ctx, binary, b.addModuleFiles(overlay, modules), overlay)
}

// testMain gives its imports names that the package cannot have declared.
const testMain = `package %s_test

import (
	lockstep_testing "testing"

	lockstep_main %q
)

func TestMain(*lockstep_testing.M) { lockstep_main.Main() }
`

func (b *Builder) rewrite(source *listed, dependency bool) (rewrite.Result, error) {
	key := rewriteKey{source, dependency}
	result, known := b.rewritten[key]
	if !known {
		checked, err := b.typeCheck(source)
		if err != nil {
			return result, fmt.Errorf("reading %s: %w", source.path(), err)
		}
		checked.Dependency = dependency
		result = rewrite.Rewrite(checked, b.standIns)
		b.rewritten[key] = result
	}
	return result, nil
}

func (b *Builder) compile(ctx context.Context, binary *Binary, mainModule string, overlay map[string]string) error {
	folder, err := os.MkdirTemp(b.toolchain.temporary.Path, "build-")
	if err != nil {
		return err
	}
	files, replace := map[string]string{"go.mod": mainModule}, map[string]string{}
	for path, text := range overlay {
		name := strconv.Itoa(len(files)) + "-" + filepath.Base(path)
		files[name], replace[path] = text, filepath.Join(folder, name)
	}
	index, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return err
	}
	files["overlay.json"] = string(index)
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	binary.path = filepath.Join(folder, "test.exe")
	_, err = b.toolchain.run(ctx, folder, []string{"GOWORK=off"}, "test", "-c", "-o", binary.path, "-vet=off",
		"-ldflags=-w",
		"-mod=readonly", "-modfile=go.mod", "-buildvcs=false", "-overlay=overlay.json",
		fmt.Sprint("-race=", b.options.Race), binary.Package)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	return err
}
