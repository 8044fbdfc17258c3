// Package patch makes the overlay that puts a test binary under lockstep's control. It edits the user's own copy
// of Go's runtime and standard library, adds the files of _goroot, and carries in the packages that search.
//
// docs/go-runtime.md has the design, and says how to add a release of Go.
package patch

import (
	"embed"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Source has lockstep's own packages. Only the module's root package can embed them all,
// and it may export nothing, so it sets this when the command imports it.
var Source fs.FS

//go:embed all:_goroot
var added embed.FS

// carriedRoot is where lockstep's internal packages go. Inside the standard library they need no
// place in the user's module, workspace or vendor folder.
const carriedRoot = "internal/lockstep/"

// Main is the carried package that runs in place of a test binary's main.
const Main = carriedRoot + "testmain"

// Carried is the pattern of all carried packages.
const Carried = carriedRoot + "..."

// A Target is what a test binary is built with and for.
type Target struct {
	// Version is Go's, as in "go1.26.8".
	Version, OS string
	Race        bool
}

func since(release string) func(Target) bool {
	return func(t Target) bool { return version.Compare(version.Lang(t.Version), release) >= 0 }
}

func olderThan(release string) func(Target) bool {
	return func(t Target) bool { return !since(release)(t) }
}

func on(system string) func(Target) bool { return func(t Target) bool { return t.OS == system } }

func onUnix(t Target) bool { return t.OS != "windows" }

var edits = map[string][]edit{
	"runtime": runtimeEdits, "internal/runtime/maps": mapEdits, "hash/maphash": maphashEdits,
	"sync": syncEdits, "sync/atomic": valueEdits, "internal/sync": hashTrieEdits,
	"context":                 contextEdits,
	"crypto/internal/sysrand": systemRandomEdits, "crypto/internal/constanttime": constantTimeEdits,
	"testing": testingEdits, "flag": flagEdits, "io": {splitPipeRead}, "internal/fuzz": comparisonEdits,

	"os": osEdits, "os/signal": signalEdits, "internal/poll": pollEdits, "syscall": syscallEdits, "net": netEdits,
}

// Packages lists the standard packages that are edited.
func Packages() []string { return slices.Sorted(maps.Keys(edits)) }

// ErrMisfit marks a release of Go that is not as the patch expects.
var ErrMisfit = errors.New("lockstep's patch does not fit this Go")

// Make returns the overlay's files, by their paths below GOROOT/src. files has the paths of the Go files
// that each of Packages has for the target.
func Make(target Target, files map[string][]string) (map[string]string, error) {
	overlay := map[string]string{}
	var missed []string
	for _, name := range Packages() {
		unmatched, err := editPackage(overlay, name, target, files[name])
		if err != nil {
			return nil, err
		}
		missed = append(missed, unmatched...)
	}
	if len(missed) > 0 {
		return nil, fmt.Errorf("%w: %s lacks %s", ErrMisfit, target.Version, strings.Join(missed, "; "))
	}
	if err := carry(overlay, added, "_goroot", ""); err != nil {
		return nil, err
	}
	return overlay, carry(overlay, Source, "internal", carriedRoot)
}

func editPackage(overlay map[string]string, name string, target Target, paths []string) (missed []string, err error) {
	wanted := slices.DeleteFunc(slices.Clone(edits[name]), func(e edit) bool {
		return e.applies != nil && !e.applies(target)
	})
	var whole func([]*source)
	if name == "sync/atomic" {
		whole = func(sources []*source) { overlay["sync/atomic/lockstep.go"] = patchAtomics(sources) }
	}
	edited, missed, err := editFiles(wanted, paths, whole)
	for file, text := range edited {
		overlay[name+"/"+file] = text
	}
	for i := range missed {
		missed[i] = name + ": " + missed[i]
	}
	return missed, err
}

// editFiles returns the files that change, by their names, and the edits that found no anchor.
// whole, if not nil, then sees every file, and may change them too.
func editFiles(
	wanted []edit, paths []string, whole func([]*source),
) (edited map[string]string, missed []string, err error) {
	var names []string
	var sources []*source
	for _, file := range paths {
		bytes, err := os.ReadFile(file)
		if err != nil {
			return nil, nil, err
		}
		text := string(bytes)
		if whole == nil && !slices.ContainsFunc(wanted, func(e edit) bool { return e.mayBeIn(text) }) {
			continue // parsing all of the runtime would be slow
		}
		parsed, err := parse(file, text)
		if err != nil {
			return nil, nil, fmt.Errorf("%w: %w", ErrMisfit, err)
		}
		names, sources = append(names, filepath.Base(file)), append(sources, parsed)
	}
	for _, e := range wanted {
		found := false
		for _, file := range sources {
			found = file.apply(e) || found
		}
		if !found {
			missed = append(missed, e.String())
		}
	}
	if whole != nil {
		whole(sources)
	}
	edited = map[string]string{}
	for i, file := range sources {
		if len(file.splices) > 0 {
			edited[names[i]] = file.edited()
		}
	}
	return edited, missed, nil
}

// carry adds the Go files below a folder, with their imports of lockstep's packages moved to carriedRoot.
func carry(overlay map[string]string, files fs.FS, folder, destination string) error {
	const home = `"github.com/lockstep/lockstep/internal/`
	return fs.WalkDir(files, folder, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(files, name)
		moved := strings.ReplaceAll(string(text), home, `"`+carriedRoot)
		overlay[destination+strings.TrimPrefix(name, folder+"/")] = moved
		return err
	})
}
