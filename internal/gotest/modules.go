package gotest

import (
	"crypto/sha256"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/lockstep/lockstep/internal/gotest/carried"
)

// The build has a main module of its own, in which every module that provides a
// package, the user's included, is replaced by a folder and requires nothing.
// Versions are then exactly those that go list found, whether they came from
// go.mod, go.work or vendor/, and no go.sum or network is involved.

// A placedModule is a module in a folder where an overlay is allowed.
type placedModule struct {
	*listedModule
	original, folder string
}

// place finds the folder in which a package's module is built.
func (b *Builder) place(source *listed) (*placedModule, error) {
	if placed := b.placed[source.Module.Path]; placed != nil {
		return placed, nil
	}
	root := source.Module.Dir
	if root == "" { // vendored
		root = strings.TrimSuffix(source.Dir, filepath.FromSlash(strings.TrimPrefix(source.path(), source.Module.Path)))
	}
	placed := &placedModule{source.Module, root, root}
	if relative, err := filepath.Rel(b.toolchain.GOMODCACHE, root); err == nil && filepath.IsLocal(relative) {
		// The go command refuses overlays in its module cache.
		name := fmt.Sprintf("%s-%.8x", filepath.Base(root), sha256.Sum256([]byte(root)))
		if placed.folder, err = b.keep(name, os.DirFS(root)); err != nil {
			return nil, err
		}
	}
	b.placed[source.Module.Path] = placed
	return placed, nil
}

// keep copies files that never change into the cache, once. A lasting folder,
// unlike a temporary one, lets the go command reuse what it compiled.
func (b *Builder) keep(name string, files fs.FS) (string, error) {
	folder := filepath.Join(b.cache, name)
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	partial, err := os.MkdirTemp(b.cache, ".partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial) //nolint:errcheck // it is gone already unless the copy failed
	if err := os.CopyFS(partial, files); err != nil {
		return "", fmt.Errorf("copying %s: %w", name, err)
	}
	if err := os.Rename(partial, folder); err != nil {
		if _, absent := os.Stat(folder); absent != nil { // else another process got there first
			return "", err
		}
	}
	return folder, nil
}

// cacheFolder is in the user's cache, or else lasts only as long as the Builder.
func cacheFolder(temporary string) string {
	if cache, err := os.UserCacheDir(); err == nil {
		if folder := filepath.Join(cache, "lockstep", "modules"); os.MkdirAll(folder, 0o755) == nil {
			return folder
		}
	}
	return temporary
}

// mainSettings returns the go line and the godebug lines that go test would go by.
func (t *toolchain) mainSettings() (goVersion string, debug []*modfile.Godebug, err error) {
	var line *modfile.Go
	path := t.GOMOD
	if t.GOWORK != "" && t.GOWORK != "off" {
		path = t.GOWORK
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	if path == t.GOWORK {
		work, err := modfile.ParseWork(path, text, nil)
		if err != nil {
			return "", nil, err
		}
		line, debug = work.Go, work.Godebug
	} else {
		file, err := modfile.Parse(path, text, func(_, version string) (string, error) { return version, nil })
		if err != nil {
			return "", nil, err
		}
		line, debug = file.Go, file.Godebug
	}
	if line == nil {
		return "go1.16", debug, nil
	}
	return "go" + line.Version, debug, nil
}

// addModuleFiles puts the go.mod of each module in the overlay, and returns the main one's.
func (b *Builder) addModuleFiles(overlay map[string]string, modules map[string]*placedModule) string {
	var main strings.Builder
	fmt.Fprintf(&main, "module lockstep-build.invalid\n\ngo %s\n", strings.TrimPrefix(b.goVersion, "go"))
	for _, setting := range b.debug {
		fmt.Fprintf(&main, "godebug %s=%s\n", setting.Key, setting.Value)
	}
	use := func(path, folder string) {
		_, major, _ := module.SplitPathVersion(path)
		release := "v0.0.0"
		if major != "" {
			release = module.PathMajorPrefix(major) + ".0.0"
		}
		fmt.Fprintf(&main, "require %q %s\nreplace %[1]q => %[3]q\n", path, release, folder)
	}
	use(carried.Path, b.carriedFolder)
	for _, path := range slices.Sorted(maps.Keys(modules)) {
		use(path, modules[path].folder)
		// Each file states its own version, and none here may be above the main module's.
		oldest := slices.MinFunc([]string{modules[path].goVersion(), b.goVersion}, version.Compare)
		overlay[filepath.Join(modules[path].folder, "go.mod")] = fmt.Sprintf("module %q\n\ngo %s\n",
			path, strings.TrimPrefix(oldest, "go"))
	}
	return main.String()
}

// bufferedTimers reports whether the tests would get the timers of Go before 1.23.
func (b *Builder) bufferedTimers() bool {
	buffered := version.Compare(b.goVersion, "go1.23") < 0
	for _, setting := range b.debug {
		if setting.Key == "asynctimerchan" {
			buffered = setting.Value != "0"
		}
	}
	return buffered
}
