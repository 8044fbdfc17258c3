package gotest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/lockstep/lockstep/internal/gotest/patch"
)

// A rapidChange takes the paths of rapid's Go files, and returns the texts of those that change, by their names.
type rapidChange func(files []string) (map[string]string, error)

// patchRapid adds a change to an overlay.
func (b *Builder) patchRapid(base *overlay, change rapidChange) (*overlay, error) {
	rapid, patched := b.listed[patch.Rapid], base.clone()
	edited, err := change(rapid.goFiles())
	if err != nil {
		return nil, err
	}
	folder := rapid.Dir
	// The go command allows no overlay in its module cache. So the module is replaced by a folder that only the
	// overlay has. Its path stays the same, so that the go command can reuse what it compiled.
	if b.toolchain.inModuleCache(folder) {
		folder = filepath.Join(cacheFolder(), "lockstep", fmt.Sprintf("rapid-%.4x", sha256.Sum256([]byte(folder))))
		for _, name := range append(slices.Clone(rapid.GoFiles), "go.mod") {
			patched.files[filepath.Join(folder, name)] = filepath.Join(rapid.Dir, name)
		}
		if err := b.replaceRapid(patched, folder); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(edited)) {
		if err := patched.add(filepath.Join(folder, name), edited[name]); err != nil {
			return nil, err
		}
	}
	return patched, patched.save()
}

// replaceRapid overlays the workspace's go.work, or else the module's go.mod.
func (b *Builder) replaceRapid(patched *overlay, folder string) error {
	file := cmp.Or(b.flags.modFile, b.toolchain.GOMOD)
	inWorkspace := b.toolchain.GOWORK != "" && b.toolchain.GOWORK != "off"
	if inWorkspace {
		file = b.toolchain.GOWORK
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(b.options.Folder, file)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var parsed interface {
		AddReplace(oldPath, oldVersion, newPath, newVersion string) error
		Cleanup()
	}
	var syntax *modfile.FileSyntax
	if inWorkspace {
		work, err := modfile.ParseWork(file, text, nil)
		if err != nil {
			return err
		}
		parsed, syntax = work, work.Syntax
	} else {
		module, err := modfile.Parse(file, text, nil)
		if err != nil {
			return err
		}
		parsed, syntax = module, module.Syntax
	}
	if err := parsed.AddReplace(patch.Rapid, "", folder, ""); err != nil {
		return err
	}
	parsed.Cleanup()
	return patched.add(file, string(modfile.Format(syntax)))
}

// usesRapid is false of rapid's own tests, which are about how it searches.
func (b *Builder) usesRapid(path string) bool {
	return path != patch.Rapid && slices.Contains(b.listed[path+".test"].Deps, patch.Rapid)
}

// compileOnPatch builds a package's tests under control. With a release of rapid that
// the patch does not fit, those that check a property are inconclusive.
func (b *Builder) compileOnPatch(ctx context.Context, path, file string, flags []string) (err error) {
	compile := func(patched *overlay) error {
		return b.compile(ctx, path, file, append([]string{"-overlay=" + patched.index}, flags...)...)
	}
	if !b.usesRapid(path) {
		return compile(b.overlay)
	}
	for _, change := range []rapidChange{patch.DriveRapid, patch.RefuseRapid} {
		var patched *overlay
		if patched, err = b.patchRapid(b.overlay, change); err == nil {
			err = compile(patched)
		}
		if err == nil {
			break
		}
	}
	return err
}
