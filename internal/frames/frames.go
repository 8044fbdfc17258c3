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

// FunctionName turns the runtime's name for a function into the one that is shown.
func FunctionName(full string) string { return path.Base(full) }

// RootLinks is the folder, in lockstep's cache, of links to Go toolchains that tests are built with.
const RootLinks = "lockstep/goroots"

// Suites and the runtime are not listed, since they are the program under test.
var machineryFunction = regexp.MustCompile(`^(runtime|iter|sync|time|internal/[a-z/]+)\.|` +
	`/lockstep/(internal/(driver|gotest|hook|seamrun|search|subject|suite|worker)|runtime/seam|properties/sim)[./]`)

// standardSource is the folder that the standard library was built from, or "" under -trimpath.
var standardSource = func() string {
	function := runtime.FuncForPC(reflect.ValueOf(path.Clean).Pointer())
	file, _ := function.FileLine(function.Entry())
	return strings.TrimSuffix(file, "path/path.go")
}()

// IsMachinery reports whether a frame is part of lockstep's machinery, or of the standard library.
func IsMachinery(function, file string) bool {
	standard := standardSource != "" && strings.HasPrefix(file, standardSource) ||
		strings.Contains(file, "/"+RootLinks+"/")
	return (standard || machineryFunction.MatchString(function)) && !strings.HasSuffix(file, "_test.go")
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
