// Package gotest explores ordinary Go tests. It builds each package's test binary on a patched copy of
// Go's own runtime, through an overlay that leaves all files as they are, and runs it once for each test.
package gotest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/patch"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
)

// Options says what to build.
type Options struct {
	// Folder is where Patterns are resolved, as by go test.
	Folder   string
	Patterns []string
	Race     bool
	// Flags are of GoFlags, as in "-count=2", and Args are for the test binaries.
	Flags, Args []string
	// Progress, if not nil, is told what is being done. Notice is told what a log should keep too.
	Progress, Notice func(text string)

	debug debugBuild
}

func (o Options) progress(text string) {
	if o.Progress != nil {
		o.Progress(text)
	}
}

func (o Options) notice(text string) {
	if o.Notice != nil {
		o.Notice(text)
	}
}

// A Builder builds the test binaries of some packages. Close it.
type Builder struct {
	options   Options
	toolchain *toolchain
	flags     Flags
	overlay   *overlay
	// patchDigest changes whenever the overlay does.
	patchDigest string

	listed map[string]*listed
	tested []string
	// carried has the packages that lockstep itself needs in a test binary.
	carried    []string
	saidIsSlow bool
	// blocks are those whose coverage is measured.
	blocks []block
}

// newBuilder patches the Go that settings lead to. It takes that Go on trust.
func newBuilder(ctx context.Context, options Options, settings ...string) (*Builder, error) {
	tools, err := findToolchain(ctx, options.Folder, settings...)
	if err != nil {
		return nil, err
	}
	b := &Builder{options: options, toolchain: tools, listed: map[string]*listed{}}
	if err := b.prepare(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Builder) prepare(ctx context.Context) (err error) {
	if architecture := b.toolchain.GOARCH; architecture != "amd64" && architecture != "arm64" {
		return fmt.Errorf("exploring Go tests needs amd64 or arm64, and GOARCH is %s", architecture)
	}
	if b.flags, err = parseGoFlags(b.toolchain.GOFLAGS, b.options.Flags); err != nil {
		return err
	}
	for _, why := range b.flags.unheeded {
		b.options.notice(why)
	}
	b.options.Race = b.options.Race || b.flags.race
	if err := b.toolchain.leaveModuleCache(); err != nil {
		return err
	}
	if err := b.find(ctx); err != nil {
		return err
	}
	if err := b.writeOverlay(ctx); err != nil {
		return err
	}
	main, err := b.list(ctx, []string{patch.Main}, "-overlay="+b.overlay.index)
	if err != nil {
		return fmt.Errorf("%w: %w", patch.ErrMisfit, err)
	}
	b.carried = slices.Concat(main[0].Deps, []string{patch.Main})
	return nil
}

// Flags says what go test's flags ask for.
func (b *Builder) Flags() Flags { return b.flags }

func (b *Builder) list(ctx context.Context, patterns []string, flags ...string) ([]*listed, error) {
	flags = slices.Concat(b.flags.build, flags, []string{b.raceFlag()})
	return b.toolchain.list(ctx, b.options.Folder, flags, patterns)
}

func (b *Builder) raceFlag() string { return fmt.Sprint("-race=", b.options.Race) }

// A packageError says that the go command cannot find or read a package.
type packageError struct{ error }

func (b *Builder) find(ctx context.Context) error {
	if slices.ContainsFunc(b.options.Patterns, func(each string) bool { return strings.HasSuffix(each, ".go") }) {
		return errors.New("name packages, not files")
	}
	packages, err := b.list(ctx, b.options.Patterns, "-deps", "-test")
	if err != nil {
		return packageError{err}
	}
	for _, each := range packages {
		b.listed[each.ImportPath] = each
		path, isTest := strings.CutSuffix(each.ImportPath, ".test")
		if isTest && each.Name == "main" && b.listed[path] != nil {
			b.tested = append(b.tested, path)
		}
	}
	if len(b.tested) == 0 {
		return fmt.Errorf("no test files in %s", strings.Join(b.options.Patterns, " "))
	}
	return nil
}

// Close removes the overlay and the binaries.
func (b *Builder) Close() { b.toolchain.temporary.Remove() }

// Packages returns the import paths of those that have test files.
func (b *Builder) Packages() []string { return b.tested }

// testEntry is a line of the tables of tests and fuzz targets in the main package that the go command generates.
var testEntry = regexp.MustCompile(`(?m)^\s*\{"((?:Test|Fuzz)[^"]*)", `)

// Tests lists a package's tests and fuzz targets.
func (b *Builder) Tests(path string) ([]string, error) {
	text, err := os.ReadFile(b.listed[path+".test"].GoFiles[0])
	var tests []string
	for _, entry := range testEntry.FindAllStringSubmatch(string(text), -1) {
		if !slices.Contains(tests, entry[1]) { // the external tests may use a name again
			tests = append(tests, entry[1])
		}
	}
	return tests, err
}

// A Binary is one package's tests, under control.
type Binary struct {
	builder *Builder
	path    string // of the package
	folder  string // for what is built
	layout  testjob.Layout
	// settings are for its environment.
	settings []string
	// plain builds the binary that go test would run, when that is first needed.
	plain struct {
		sync.Once
		file string
		err  error
	}
}

// Build builds a package's binary. It fails with the go command's message if the package or its tests do not compile.
func (b *Builder) Build(ctx context.Context, path string, forFuzzing bool) (*Binary, error) {
	if slices.Contains(b.carried, path) || path == "testing" {
		return nil, fmt.Errorf("%s cannot be explored, since lockstep itself runs on it", path)
	}
	if b.flags.cover && b.blocks == nil {
		b.blocks = []block{}
		if err := b.instrument(ctx); err != nil {
			return nil, err
		}
	}
	folder, err := os.MkdirTemp(b.toolchain.temporary.Path, "build-")
	if err != nil {
		return nil, err
	}
	binary := &Binary{builder: b, path: path, folder: folder}
	file := filepath.Join(folder, "test.exe")
	stop := b.showBuilding(path)
	err = b.compileOnPatch(ctx, path, file, b.compilerFlags(path, forFuzzing))
	stop()
	if err != nil && ctx.Err() == nil {
		if _, own := binary.plainFile(ctx); own != nil {
			return nil, own
		}
		return nil, fmt.Errorf("%w: %s compiles, but not on the patched %s: %w",
			patch.ErrMisfit, path, b.toolchain.release(), err)
	}
	if err != nil {
		return nil, err
	}
	binary.layout, binary.settings = b.layOut(path, file)
	return binary, nil
}

// countsEdges is the compiler's flag for packages that a fuzz target is to find its way into.
const countsEdges = "-d=libfuzzer"

func (b *Builder) compilerFlags(path string, forFuzzing bool) []string {
	var added, flags []string
	if forFuzzing {
		added = append(added, countsEdges)
	}
	if b.options.debug == unoptimized {
		added = append(added, "-N -l")
	}
	if !b.options.Race { // the detector leaves no atomic to the compiler
		added = append(added, patch.NoIntrinsics)
	}
	if len(added) > 0 {
		flags = b.flags.compilerFlags(b.userPatterns(path), strings.Join(added, " "))
	}
	if b.options.Race {
		flags = append(flags, executorUnwatched)
	}
	return flags
}

// userPatterns match a package, and the modules that its tests use.
func (b *Builder) userPatterns(path string) []string {
	patterns := []string{path}
	for _, name := range b.listed[path+".test"].Deps {
		if module := b.listed[name].Module; module != nil && !slices.Contains(patterns, module.Path+"/...") {
			patterns = append(patterns, module.Path+"/...")
		}
	}
	return patterns
}

func (b *Builder) compile(ctx context.Context, path, file string, flags ...string) error {
	// GOFLAGS may have flags that would make the go command do more than build.
	flags = slices.Concat(b.flags.build, flags,
		[]string{"-o", file, "-vet=off", "-coverprofile=", "-cover=false", "-json=false", b.raceFlag()})
	if !b.flags.linker && b.options.debug == notForDebugging {
		flags = append(flags, "-ldflags=-w") // linking takes half as long without
	}
	_, err := b.toolchain.run(ctx, b.options.Folder, slices.Concat([]string{"test", "-c"}, flags, []string{path})...)
	return err
}

// slowBuild is more than a build takes once the patched standard library is in the go command's cache.
const slowBuild = 5 * time.Second

// showBuilding counts the seconds of a build, until stop is called.
func (b *Builder) showBuilding(path string) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for spent := time.Duration(0); ; spent += time.Second {
			if spent >= slowBuild && !b.saidIsSlow {
				b.saidIsSlow = true
				b.options.notice("still building: the first build compiles Go's standard library too")
			}
			b.options.progress(fmt.Sprintf("building %s, %v", path, spent))
			select {
			case <-stopping:
				return
			case <-ticker.C:
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func (b *Binary) plainFile(ctx context.Context) (string, error) {
	b.plain.Do(func() {
		b.plain.file = filepath.Join(b.folder, "plain.exe")
		b.plain.err = b.builder.compile(ctx, b.path, b.plain.file)
	})
	return b.plain.file, b.plain.err
}
