package gotest

import (
	"cmp"
	"debug/elf"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
)

// resetVariable, set to "process", gives each schedule a process of its own on any system.
const resetVariable = "LOCKSTEP_RESET"

// A test binary's packages are of three sorts. Most are initialized again for each run. Those that lockstep
// itself needs are kept: they are initialized once, and their variables are then put back after each run.
// The lasting ones among them are not even put back, since the process depends on what they have done.

func anyOf(packages ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(packages, "|") + `)$`)
}

var (
	runtimePackages = anyOf(`runtime(/cgo|/race.*)?`, `internal/(runtime/.*|abi|cpu|bytealg|race|chacha8rand)`,
		`sync/atomic`)
	// cachingPackages fill caches, or do set-up, only the first time.
	cachingPackages = anyOf(`reflect`, `unique`, `weak`, `unicode`, `syscall`, `os/signal`, `crypto/internal/.*`,
		`internal/(godebugs?|bisect|reflectlite|syscall/.*|lockstep/.*)`)
	// registries would grow with every run if they lasted, since packages that are not kept add to them at init.
	registries = anyOf(`crypto/internal/impl`)
	// worthKeeping are slow to initialize, or must be initialized once, and hold nothing that a test changes.
	worthKeeping = anyOf(`runtime/(cgo|race.*|debug|pprof|trace)`, `unique`, `weak`, `internal/fuzz`, `math/big`,
		`crypto/internal/.*`, `compress/.*`, `vendor/golang.org/x/text/.*`)
	// changedByTests must not be kept, not even for a package that is worth it.
	changedByTests = anyOf(`testing`, `flag`, `log`, `net`)
	// checkers are outside the standard library, but no more the user's program than package testing is.
	checkers = anyOf(quietCheckers.String(), `github\.com/leanovate/gopter(/.*)?`)
	// quietCheckers leaves out gopter, which takes its seed from the clock, and so may differ from run to run.
	quietCheckers = anyOf(`pgregory\.net/rapid`, `github\.com/anishathalye/porcupine`,
		`github\.com/lockstep/lockstep/properties/linear`)
	// sharedWithRuntime are put back no more than the runtime is.
	sharedWithRuntime = anyOf(`sync`, `internal/(sync|poll)`)
)

// roles gives the first role whose packages match. The rest of the standard library is handover.Library.
var roles = []struct {
	role     handover.Role
	packages *regexp.Regexp
}{
	{handover.Runtime, runtimePackages},
	{handover.Primitive, anyOf(`sync`, `os`, `internal/(sync|synctest|poll)`, `math/rand(/v2)?`, `hash/maphash`)},
	{handover.Conduit, anyOf(`context`, `io`, `bufio`, `fmt`, `net`, `iter`, `maps`, `testing/synctest`)},
	{handover.Lasting, anyOf(cachingPackages.String(), `time`)},
	{handover.Quiet, anyOf(`testing(/internal/testdeps)?`, `flag`, `regexp(/syntax)?`, `internal/testlog`, `main`)},
	{handover.Quiet, quietCheckers},
}

// symbolName spells a package as the linker does.
func symbolName(importPath string) string {
	folder, name := path.Split(importPath)
	return folder + strings.ReplaceAll(name, ".", "%2e")
}

// layOut describes a test binary to itself. settings are for its environment.
func (b *Builder) layOut(tested, file string) (layout testjob.Layout, settings []string) {
	layout = testjob.Layout{Command: append(slices.Clone(b.flags.exec), file), Folder: b.listed[tested].Dir}
	standard, usesC := append([]string{"main"}, b.carried...), false
	kept := slices.Clone(b.carried)
	for _, name := range b.listed[tested+".test"].Deps {
		linked := b.listed[name]
		usesC = usesC || !linked.Standard && len(linked.CgoFiles) > 0
		if !linked.Standard && !checkers.MatchString(name) || strings.TrimSuffix(linked.path(), "_test") == tested {
			continue
		}
		standard = append(standard, linked.path())
		changes := slices.ContainsFunc(linked.Deps, changedByTests.MatchString) || linked.path() != name
		if worthKeeping.MatchString(name) && !changes {
			kept = append(append(kept, name), linked.Deps...)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(standard))) {
		layout.Packages = append(layout.Packages, handover.Package{Path: symbolName(name), Role: roleOf(name)})
	}
	kept = slices.Compact(slices.Sorted(slices.Values(kept)))
	for i, name := range kept {
		kept[i] = symbolName(name)
	}
	var restored []handover.Range
	// No snapshot covers what C keeps.
	if b.toolchain.GOOS == "linux" && !usesC && os.Getenv(resetVariable) != "process" {
		restored = restoredRanges(file, kept)
	}
	return layout, []string{
		handover.KeptVariable + "=," + strings.Join(kept, ",") + ",",
		testjob.RestoredVariable + "=" + testjob.FormatRanges(restored),
	}
}

func roleOf(standard string) handover.Role {
	for _, each := range roles {
		if each.packages.MatchString(standard) {
			return each.role
		}
	}
	return handover.Library
}

// packageOfSymbol is empty for a symbol that no Go package declares.
func packageOfSymbol(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, "[")
	folder, name := path.Split(symbol)
	name, _, qualified := strings.Cut(name, ".")
	if !qualified || strings.Contains(folder+name, ":") {
		return ""
	}
	return folder + name
}

// lasts reports whether a kept package's variables stay as a run has left them.
func lasts(kept string) bool {
	caches := cachingPackages.MatchString(kept) && !registries.MatchString(kept)
	return caches || runtimePackages.MatchString(kept) || sharedWithRuntime.MatchString(kept)
}

// restoredRanges is all variables but those of lasting packages. It is empty if the binary has no symbols.
func restoredRanges(file string, kept []string) []handover.Range {
	binary, err := elf.Open(file)
	if err != nil {
		return nil
	}
	defer binary.Close() //nolint:errcheck // it was only read
	symbols, err := binary.Symbols()
	if err != nil {
		return nil
	}
	lasting := map[string]bool{"": true}
	for _, name := range kept {
		lasting[name] = lasts(name)
	}
	addresses := map[string]uint64{}
	symbols = slices.DeleteFunc(symbols, func(symbol elf.Symbol) bool {
		if symbol.Size == 0 {
			addresses[symbol.Name] = symbol.Value
		}
		return symbol.Size == 0 || elf.ST_TYPE(symbol.Info) != elf.STT_OBJECT || !lasting[packageOfSymbol(symbol.Name)]
	})
	slices.SortFunc(symbols, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	var ranges []handover.Range
	add := func(from, to uint64) {
		if from < to {
			ranges = append(ranges,
				handover.Range{Offset: uintptr(from - addresses["runtime.noptrdata"]), Size: uintptr(to - from)})
		}
	}
	for _, section := range []string{"noptrdata", "data", "bss", "noptrbss"} {
		from, end := addresses["runtime."+section], addresses["runtime.e"+section]
		if from == 0 || end == 0 {
			return nil
		}
		for _, symbol := range symbols {
			if from <= symbol.Value && symbol.Value < end {
				add(from, symbol.Value)
				from = symbol.Value + symbol.Size
			}
		}
		add(from, end)
	}
	return ranges
}
