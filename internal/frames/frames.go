// Package frames decides which stack frames are the user's, and which are lockstep's own or Go's.
package frames

import (
	"iter"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"strings"
)

// RenamedPrefix begins the name of each function that was renamed for exploring.
const RenamedPrefix = "Lockstep_"

// FunctionName turns the runtime's name for a function into the one that is shown.
func FunctionName(full string) string {
	return strings.Replace(path.Base(full), "."+RenamedPrefix, ".", 1)
}

var (
	// The module lockstep.invalid is lockstep as it is carried into users' builds. Suites and the runtime are
	// not listed, since they are the program under test.
	machineryFunction = regexp.MustCompile(`^(runtime|iter|sync|time|internal/[a-z/]+)\.|^lockstep\.invalid/|` +
		`/lockstep/(internal/(driver|gotest|hook|seamrun|search|subject|suite|worker)|runtime/seam|properties/sim)[./]`)
	// A closure that was inlined bears its caller's name, so the carried module is known by its folder too.
	carriedFile = regexp.MustCompile(`/lockstep-[0-9a-f]{16}/`)
)

// standardSource is the folder that the standard library was built from, or "" under -trimpath.
var standardSource = func() string {
	function := runtime.FuncForPC(reflect.ValueOf(path.Clean).Pointer())
	file, _ := function.FileLine(function.Entry())
	return strings.TrimSuffix(file, "path/path.go")
}()

// IsLockstep reports whether a frame is part of lockstep's machinery, or of the Go runtime under it.
func IsLockstep(function, file string) bool {
	return (machineryFunction.MatchString(function) || carriedFile.MatchString(file)) &&
		!strings.HasSuffix(file, "_test.go")
}

// IsMachinery is IsLockstep, but true of all of the standard library too.
func IsMachinery(function, file string) bool {
	return standardSource != "" && strings.HasPrefix(file, standardSource) || IsLockstep(function, file)
}

// AllStacks dumps the stacks of all goroutines.
func AllStacks() string {
	dump := make([]byte, 16<<20)
	return string(dump[:runtime.Stack(dump, true)])
}

// dumpedFrame is a frame as the runtime and the race detector print it: a function, and then its place.
var dumpedFrame = regexp.MustCompile(`(?m)^\s*(\S.*)\n\s+(\S.*\.(?:go|s)):(-?\d+)`)

// InDump yields the user's frames in a printed stack, innermost first: a function, and a place such as "ring.go:41".
func InDump(dump string) iter.Seq2[string, string] {
	return func(yield func(function, place string) bool) {
		for _, frame := range dumpedFrame.FindAllStringSubmatch(dump, -1) {
			function, file, line := frame[1], frame[2], frame[3]
			if !IsMachinery(function, file) && !yield(FunctionName(function), path.Base(file)+":"+line) {
				return
			}
		}
	}
}
