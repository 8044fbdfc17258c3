// Package mutate builds lockstep with a fault patched into its runtime, and
// finds out whether the harness catches it. The checkout itself never changes.
package mutate

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"golang.org/x/mod/modfile"

	"github.com/lockstep/lockstep/internal/formats/textfile"
)

const modulePath = "github.com/lockstep/lockstep"

// A Checkout is the folder of lockstep's source.
type Checkout string

// FindCheckout looks for the checkout in the working folder and above it.
func FindCheckout() (Checkout, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if content, err := os.ReadFile(filepath.Join(folder, "go.mod")); err == nil &&
			modfile.ModulePath(content) == modulePath {
			return Checkout(folder), nil
		}
		if folder == filepath.Dir(folder) {
			return "", errors.New("faults are applied to lockstep's source: run this inside a checkout of " +
				modulePath)
		}
		folder = filepath.Dir(folder)
	}
}

// A Fault is a patch that breaks the runtime.
type Fault struct {
	// ID is the name in the catalogue, or the path of a user's patch.
	ID string
	// Mutant is set if the patch was made from one.
	Mutant *Mutant
	files  []*gitdiff.File
}

func (c Checkout) catalogueFolder() string { return filepath.Join(string(c), "corpus", "faults") }

// Catalogue lists the IDs of the checkout's own faults.
func (c Checkout) Catalogue() ([]string, error) {
	entries, err := os.ReadDir(c.catalogueFolder())
	var ids []string
	for _, entry := range entries {
		if id, isPatch := strings.CutSuffix(entry.Name(), ".patch"); isPatch {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// Fault reads the catalogue's fault of that ID, or else the patch at that path.
func (c Checkout) Fault(id string) (Fault, error) {
	ids, err := c.Catalogue()
	if err != nil {
		return Fault{}, err
	}
	if slices.Contains(ids, id) {
		fault, err := ReadPatch(filepath.Join(c.catalogueFolder(), id+".patch"))
		fault.ID = id
		return fault, err
	}
	if _, err := os.Stat(id); err != nil {
		return Fault{}, fmt.Errorf("unknown fault %q: it is not a patch file, and the catalogue has %s",
			id, strings.Join(ids, ", "))
	}
	return ReadPatch(id)
}

var gitHeader = regexp.MustCompile(`(?m)^diff --git runtime/.*\n`)

// ReadPatch reads a unified diff, from git or from diff -u.
func ReadPatch(path string) (Fault, error) {
	file, err := textfile.Read(path)
	if err != nil {
		return Fault{}, err
	}
	content := append(bytes.TrimSuffix(unixLines(file.Text), []byte("\n")), '\n')
	// gitdiff takes a git header's first folder for a/ or b/, even after --no-prefix.
	content = gitHeader.ReplaceAll(content, nil)
	files, _, err := gitdiff.Parse(bytes.NewReader(content))
	switch {
	case err != nil:
		return Fault{}, fmt.Errorf("%s: not a valid unified diff: %w", path, err)
	case len(files) == 0:
		return Fault{}, fmt.Errorf("%s: not a unified diff: it changes no file", path)
	}
	return Fault{ID: path, files: files}, nil
}

func unixLines(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
