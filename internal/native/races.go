package native

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

// An access is one of the two of a data race, or of a use after free.
type access struct {
	thread        search.ThreadID
	address       uint64
	writes, frees bool
	stack         []uint64
}

func (r *run) describeRace() string {
	var parts [2]string
	for index, each := range r.accesses[:2] {
		verb, noun := "reads", "it"
		if each.frees {
			verb = "frees"
		} else if each.writes {
			verb = "writes"
		}
		if index == 0 {
			noun = r.symbols.nameOr(each.address, "memory")
		}
		parts[index] = r.state.Label(each.thread) + " " + verb + " " + noun + r.placeOf(each)
	}
	return parts[0] + ", and " + parts[1]
}

// placeOf also says where the access was called from, if it is in a header such as a library's.
func (r *run) placeOf(of access) string {
	frames := r.symbols.frames(of.stack)
	caller := slices.IndexFunc(frames, func(frame search.Frame) bool {
		return !strings.HasPrefix(filepath.Ext(frame.File), ".h")
	})
	if caller > 0 {
		return fmt.Sprintf(" at %s (from %s)", frames[0], frames[caller])
	}
	return r.at(" at ", of.stack)
}

// ignoreFailure forgets the failure in hand if the user has asked for that, and reports whether it has.
func (r *run) ignoreFailure() bool {
	stacks := [][]uint64{r.failure.stack}
	for _, each := range r.accesses {
		stacks = append(stacks, each.stack)
	}
	matches := func(frame search.Frame) bool {
		return r.ignored.MatchString(fmt.Sprint(frame.File, ":", frame.Line)) || r.ignored.MatchString(frame.Function)
	}
	for _, stack := range stacks {
		if r.ignored != nil && slices.ContainsFunc(r.symbols.frames(stack), matches) {
			r.failure, r.accesses = nil, nil
			return true
		}
	}
	return false
}

// doubtOfRace says what may order the two accesses unseen, or is empty.
func (r *run) doubtOfRace() string {
	var unseen string
	if r.failure.number != 0 {
		unseen = "an instruction with a lock prefix in inline assembly does; " +
			"mark those with __tsan_release and __tsan_acquire"
	} else if library := r.unseenLibrary(); library != "" {
		unseen = library + " does; build that with lockstep too"
	} else {
		return ""
	}
	return r.describeRace() + ", with nothing to order the two unless " + unseen + ", or use --ignore"
}

var (
	// knownLibrary matches those that synchronize threads only in ways that the runtime sees, or makes up for.
	knownLibrary = regexp.MustCompile(`^(ld-|lib(c|m|dl|rt|pthread|gcc_s|atomic|stdc\+\+|gtest\w*|gmock\w*)[.-])`)
	synchronizer = regexp.MustCompile(
		`(?i)mutex|lock(ed)?([^a-z]|$)|wait|notif|barrier|atomic|once|queue|spawn|__kmpc_|^GOMP_|release_weak`)
)

// unseenLibrary names one that was built without lockstep and may synchronize threads: it has
// called one of the accesses, or the program calls a function of its with a name that suggests so.
func (r *run) unseenLibrary() string {
	var called []string
	var others []module
	for index, each := range r.symbols.modules {
		if knownLibrary.MatchString(filepath.Base(each.path)) {
			continue
		}
		if file := r.symbols.fileOf(each); index == 0 || slices.Contains(file.imports, "__tsan_init") {
			called = append(called, file.imports...)
		} else {
			others = append(others, each)
		}
	}
	called = slices.DeleteFunc(called, func(name string) bool { return !synchronizer.MatchString(name) })
	for _, library := range others {
		isExported := func(name string) bool { return slices.Contains(r.symbols.fileOf(library).exports, name) }
		if slices.ContainsFunc(called, isExported) ||
			slices.ContainsFunc(slices.Concat(r.accesses[0].stack, r.accesses[1].stack), library.has) {
			return filepath.Base(library.path)
		}
	}
	return ""
}
