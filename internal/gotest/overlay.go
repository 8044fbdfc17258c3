package gotest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/gotest/patch"
)

// An overlay is the files that the go command reads in place of others.
type overlay struct {
	folder string // that they are written to
	files  map[string]string
	// index is the file that lists them, once they are saved.
	index string
}

func (o *overlay) clone() *overlay { return &overlay{folder: o.folder, files: maps.Clone(o.files)} }

// write names a file by its content, so overlays can share a folder.
func (o *overlay) write(name string, text []byte) (string, error) {
	file := filepath.Join(o.folder, fmt.Sprintf("%.8x-%s", sha256.Sum256(text), name))
	return file, os.WriteFile(file, text, 0o600)
}

func (o *overlay) add(path, text string) (err error) {
	o.files[path], err = o.write(filepath.Base(path), []byte(text))
	return err
}

func (o *overlay) save() (err error) {
	index, _ := json.Marshal(struct{ Replace map[string]string }{o.files}) // it is plain data
	o.index, err = o.write("overlay.json", index)
	return err
}

// writeOverlay is quick, so it is done afresh each time. The go command's own cache knows the files by content.
func (b *Builder) writeOverlay(ctx context.Context) error {
	packages, err := b.list(ctx, patch.Packages(), "-e")
	if err != nil {
		return err
	}
	sources := map[string][]string{}
	for _, each := range packages {
		sources[each.ImportPath] = each.goFiles()
	}
	target := patch.Target{Version: b.toolchain.release(), OS: b.toolchain.GOOS, Race: b.options.Race}
	files, err := patch.Make(target, sources)
	if err != nil {
		return err
	}
	b.patchDigest = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, files)))
	b.overlay = &overlay{folder: b.toolchain.temporary.Path, files: map[string]string{}}
	for path, text := range files {
		if err := b.overlay.add(filepath.Join(b.toolchain.GOROOT, "src", filepath.FromSlash(path)), text); err != nil {
			return err
		}
	}
	return b.overlay.save()
}
