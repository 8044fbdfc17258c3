package gotest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// go test's own counters are variables of the package, which each run resets, and under -race their
// updates would be steps. So "go tool cover" only finds the blocks, and each then calls the patched runtime.

// A block is statements that run together.
type block struct {
	// place is as in a profile: "example.com/ring/ring.go:18.17,20.26".
	inPackage, place string
	statements       int
}

var (
	counterImport = `_cover_atomic_ "sync/atomic"`
	counterUpdate = regexp.MustCompile(`_cover_atomic_\.AddUint32\(&lockstepBlocks\.Count\[(\d+)\], 1\)`)
	blockPlace    = regexp.MustCompile(`(?m)^\t\t(\d+), (\d+), (0x[0-9a-f]+), // \[\d+\]$`)
	blockSize     = regexp.MustCompile(`(?m)^\t\t(\d+), // \d+$`)
)

// instrument adds to the overlay the packages whose coverage is to be measured.
func (b *Builder) instrument(ctx context.Context) error {
	patterns := b.tested
	if b.flags.coverPackages != "" {
		patterns = strings.Split(b.flags.coverPackages, ",")
	}
	packages, err := b.list(ctx, patterns)
	if err != nil {
		return fmt.Errorf("-coverpkg: %w", err)
	}
	for _, each := range packages {
		if each.Standard || b.toolchain.inModuleCache(each.Dir) {
			b.options.notice("coverage leaves out " + each.ImportPath + ", which is part of Go or in the module cache")
			continue
		}
		for _, name := range slices.Concat(each.GoFiles, each.CgoFiles) {
			if err := b.instrumentFile(ctx, each, name); err != nil {
				return err
			}
		}
	}
	return b.overlay.save()
}

func (b *Builder) instrumentFile(ctx context.Context, of *listed, name string) error {
	path := filepath.Join(of.Dir, name)
	text, err := b.toolchain.run(ctx, of.Dir, "tool", "cover", "-mode=atomic", "-var=lockstepBlocks", path)
	if err != nil {
		return err
	}
	source, table, found := strings.Cut(string(text), "\nvar lockstepBlocks = ")
	places, sizes := blockPlace.FindAllStringSubmatch(table, -1), blockSize.FindAllStringSubmatch(table, -1)
	if !found || len(places) != len(sizes) || len(places) != len(counterUpdate.FindAllString(source, -1)) {
		return fmt.Errorf("the output of go tool cover for %s is not as in Go 1.26 and 1.27", path)
	}
	if len(places) == 0 {
		return nil
	}
	source = strings.Replace(source, counterImport, `_cover_atomic_ "runtime"`, 1)
	source = counterUpdate.ReplaceAllString(source, fmt.Sprintf("_cover_atomic_.LockstepCover(%d+$1)", len(b.blocks)))
	for i, place := range places {
		columns, _ := strconv.ParseUint(place[3], 0, 32) // the expressions match only numbers
		statements, _ := strconv.Atoi(sizes[i][1])
		b.blocks = append(b.blocks, block{of.ImportPath, fmt.Sprintf("%s/%s:%s.%d,%s.%d",
			of.ImportPath, name, place[1], columns&0xffff, place[2], columns>>16), statements})
	}
	return b.overlay.add(path, source)
}

// coveredFile is where the processes of a package's tests list the blocks that they run.
func (b *Builder) coveredFile(path string) string {
	if !b.flags.cover {
		return ""
	}
	return filepath.Join(b.toolchain.temporary.Path, fmt.Sprint("covered-", slices.Index(b.tested, path)))
}

// Coverage is what all schedules together have run.
type Coverage struct {
	// Lines has what go test says of each package, as in "coverage: 83.3% of statements".
	Lines map[string]string
	// Profile is for go tool cover. A block that ran has the count 1.
	Profile []byte
}

// Coverage is empty unless a flag has asked for it.
func (b *Builder) Coverage() (Coverage, error) {
	coverage := Coverage{Lines: map[string]string{}}
	if !b.flags.cover {
		return coverage, nil
	}
	counts := make([]int, len(b.blocks))
	for _, path := range b.tested {
		text, err := os.ReadFile(b.coveredFile(path))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return coverage, err
		}
		hasRun := map[string]bool{}
		for number := range strings.FieldsSeq(string(text)) {
			hasRun[number] = true
		}
		covered, all := 0, 0
		for i, each := range b.blocks {
			// As under go test, a package's tests count only for that package, unless -coverpkg says otherwise.
			if each.inPackage != path && b.flags.coverPackages == "" {
				continue
			}
			all += each.statements
			if hasRun[strconv.Itoa(i)] {
				covered, counts[i] = covered+each.statements, 1
			}
		}
		coverage.Lines[path] = "coverage: [no statements]"
		if all > 0 {
			coverage.Lines[path] = fmt.Sprintf("coverage: %.1f%% of statements", 100*float64(covered)/float64(all))
		}
	}
	profile := bytes.NewBufferString("mode: " + cmp.Or(b.flags.coverMode, "set") + "\n")
	for i, each := range b.blocks {
		fmt.Fprintln(profile, each.place, each.statements, counts[i])
	}
	coverage.Profile = profile.Bytes()
	return coverage, nil
}
