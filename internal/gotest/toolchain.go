package gotest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/frames"
	"github.com/lockstep/lockstep/internal/scratch"
	"github.com/lockstep/lockstep/internal/worker"
)

// oldestGo is the first release that the patch fits.
const oldestGo = "go1.26"

// A toolchain is the Go that the user's own go command would use.
type toolchain struct {
	GOROOT, GOVERSION, GOMODCACHE, GOOS, GOARCH, GOTMPDIR, GOFLAGS, GOMOD, GOWORK string

	// settings are added to the go command's environment.
	settings []string
	// temporary holds what is built. Remove it.
	temporary *scratch.Folder
}

// findToolchain asks the go command in folder, with more settings in its environment.
func findToolchain(ctx context.Context, folder string, settings ...string) (*toolchain, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, fmt.Errorf("exploring Go tests needs Go: %w", err)
	}
	// Asked for everything, the go command would need a temporary folder, and fail less clearly without one.
	command := exec.CommandContext(ctx, "go", "env", "-json",
		"GOROOT", "GOVERSION", "GOMODCACHE", "GOOS", "GOARCH", "GOTMPDIR", "GOFLAGS", "GOMOD", "GOWORK")
	command.Dir = folder
	command.Env = append(command.Environ(), settings...)
	output, err := worker.Output(command)
	if err != nil {
		return nil, err
	}
	var found toolchain
	if err := json.Unmarshal(output, &found); err != nil {
		return nil, fmt.Errorf("reading go env: %w", err)
	}
	if release := found.release(); version.Compare(version.Lang(release), oldestGo) < 0 {
		return nil, fmt.Errorf("exploring Go tests needs %s or later, and this is %s", oldestGo, found.GOVERSION)
	}
	parent, err := filepath.Abs(cmp.Or(found.GOTMPDIR, os.TempDir()))
	if err == nil {
		found.temporary, err = scratch.NewIn(parent)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder; set GOTMPDIR to one that can be written: %w", err)
	}
	return &found, nil
}

// release is the version without what a development build or an experiment adds to it.
func (t *toolchain) release() string {
	release, _, _ := strings.Cut(strings.TrimPrefix(t.GOVERSION, "devel "), " ")
	release, _, _ = strings.Cut(release, "-")
	return release
}

func (t *toolchain) inModuleCache(path string) bool {
	relative, err := filepath.Rel(t.GOMODCACHE, path)
	return err == nil && filepath.IsLocal(relative)
}

// leaveModuleCache reaches a downloaded toolchain through a link, since the go command allows no
// overlay in its module cache. The link lasts, so that the go command can reuse what it compiled.
func (t *toolchain) leaveModuleCache() error {
	if !t.inModuleCache(t.GOROOT) {
		return nil
	}
	name := fmt.Sprintf("%s-%.4x", t.release(), sha256.Sum256([]byte(t.GOROOT)))
	var failures error
	for _, cache := range []string{cacheFolder(), t.temporary.Path} {
		link := filepath.Join(cache, filepath.FromSlash(frames.RootLinks), name)
		err := makeLink(t.GOROOT, link)
		if err == nil {
			t.GOROOT = link
			return nil
		}
		failures = errors.Join(failures, err)
	}
	return fmt.Errorf("cannot link to the toolchain in the module cache: %w", failures)
}

// cacheFolder is the user's, or the temporary one on a machine that has none.
func cacheFolder() string {
	folder, _ := os.UserCacheDir()
	return cmp.Or(folder, os.TempDir())
}

// makeLink replaces whatever else is at link.
func makeLink(target, link string) error {
	leads := func() bool {
		found, _ := os.Readlink(link)
		return found == target
	}
	if leads() {
		return nil
	}
	err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.RemoveAll(link), os.Symlink(target, link))
	if leads() { // another process may have got there first
		return nil
	}
	return err
}

// run runs the go command in folder.
func (t *toolchain) run(ctx context.Context, folder string, arguments ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, filepath.Join(t.GOROOT, "bin", "go"), arguments...)
	command.Dir = folder
	// The go command leaves its own temporary folder behind when it is killed.
	command.Env = append(command.Environ(), "GOTOOLCHAIN=local", "GOROOT="+t.GOROOT, "GOTMPDIR="+t.temporary.Path)
	command.Env = append(command.Env, t.settings...)
	return worker.Output(command)
}

// A listed is a package as go list describes it.
type listed struct {
	ImportPath, Name, Dir   string
	Standard                bool
	GoFiles, CgoFiles, Deps []string
	Module                  *struct{ Path string }
}

// path is the import path without the name of the test that the package is built for.
func (l *listed) path() string {
	path, _, _ := strings.Cut(l.ImportPath, " ")
	return path
}

func (l *listed) goFiles() []string {
	var paths []string
	for _, name := range l.GoFiles {
		paths = append(paths, filepath.Join(l.Dir, name))
	}
	return paths
}

func (t *toolchain) list(ctx context.Context, folder string, flags, patterns []string) ([]*listed, error) {
	const fields = "-json=ImportPath,Name,Dir,Standard,GoFiles,CgoFiles,Deps,Module"
	output, err := t.run(ctx, folder, slices.Concat([]string{"list", fields}, flags, []string{"--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	var packages []*listed
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		next := new(listed)
		if err := decoder.Decode(next); err != nil {
			return nil, fmt.Errorf("reading go list: %w", err)
		}
		packages = append(packages, next)
	}
	return packages, nil
}
