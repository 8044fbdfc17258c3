package explorer

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"strings"
)

// A Frame is a place in the program's source.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

// String gives the place as "ring.go:41".
func (f Frame) String() string { return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line) }

// shownFrames is how many of the program's frames a trace keeps for one step.
const shownFrames = 4

// eventSource is where the engine calls its observer. What an observer says
// belongs at the line that caused the event, not at its own.
const eventSource = "/runtime/engine/event.go"

// A callStack is cheap to capture and can be a map key.
type callStack [24]uintptr

//go:norace
func (s *callStack) capture() {
	*s = callStack{}
	runtime.Callers(3, s[:])
}

// frames returns the innermost frames that are the program's own.
func (s *callStack) frames() []Frame { return s.innermost(shownFrames) }

func (s *callStack) innermost(limit int) []Frame {
	length := 0
	for length < len(s) && s[length] != 0 {
		length++
	}
	var frames []Frame
	for iterator, more := runtime.CallersFrames(s[:length]), length > 0; more; {
		var frame runtime.Frame
		if frame, more = iterator.Next(); strings.HasSuffix(frame.File, eventSource) {
			frames = nil
		} else if len(frames) < limit && !isMachinery(frame.Function, frame.File) {
			frames = append(frames, Frame{Function: FunctionName(frame.Function), File: frame.File, Line: frame.Line})
		}
	}
	return frames
}

// RenamedPrefix begins the name of each function that was renamed for exploring.
const RenamedPrefix = "Lockstep_"

// FunctionName turns the runtime's name for a function into a Frame's.
func FunctionName(full string) string {
	return strings.Replace(path.Base(full), "."+RenamedPrefix, ".", 1)
}

// Callers returns the calling goroutine's innermost frames that are the program's own.
func Callers() []Frame {
	var stack callStack
	stack.capture()
	return stack.innermost(len(stack))
}

// The module lockstep.invalid is the explorer as it is carried into users' builds.
var machinery = regexp.MustCompile(`^(runtime|iter|sync|time|internal/[a-z/]+)\.|/lockstep/(internal/(explorer|suite)|runtime/seam|properties/sim)[./]|^lockstep\.invalid/`)

// standardSource is the folder that the standard library was built from, or "" under -trimpath.
var standardSource = func() string {
	function := runtime.FuncForPC(reflect.ValueOf(path.Clean).Pointer())
	file, _ := function.FileLine(function.Entry())
	return strings.TrimSuffix(file, "path/path.go")
}()

func isMachinery(function, file string) bool {
	if standardSource != "" && strings.HasPrefix(file, standardSource) {
		return true
	}
	// A stand-in's closure that was inlined bears the name of the program's function.
	return (machinery.MatchString(function) || strings.Contains(file, "/explorer/standin/")) && !strings.HasSuffix(file, "_test.go")
}

// A crash is a panic that ended a thread.
type crash struct {
	message string
	stack   callStack
}

func newCrash(value any) *crash {
	c := &crash{message: fmt.Sprint(value)}
	c.stack.capture()
	return c
}

// inExplorer tells a panic of the explorer or a strategy from one of the program.
// With coroutines, both run on the program's threads.
func (c *crash) inExplorer() bool {
	for frames, more := runtime.CallersFrames(c.stack[:]), true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasSuffix(frame.Function, "explorer.(*run).serve") {
			return true
		}
	}
	return false
}

func (c *crash) violation(thread string) Violation {
	violation := Violation{Invariant: "panic", Cause: "panic", Message: thread + " panicked: " + c.message}
	if frames := c.stack.frames(); len(frames) > 0 {
		violation.Cause = "in " + frames[0].Function
		violation.Message = fmt.Sprintf("%s panicked at %s: %s", thread, frames[0], c.message)
	}
	return violation
}

// stuckPlace finds, in a dump of all goroutines, a thread that is not waiting
// for the explorer, and says where it is.
func stuckPlace() string {
	dump := make([]byte, 4<<20)
	for goroutine := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		if !strings.Contains(goroutine, "explorer.(*thread).main") || strings.Contains(goroutine, "explorer.(*thread).ask") {
			continue
		}
		lines := strings.Split(goroutine, "\n")
		for i := 1; i+1 < len(lines); i += 2 {
			place, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " +0x")
			if file := place[:max(0, strings.LastIndexByte(place, ':'))]; !isMachinery(lines[i], file) {
				// The compiler gives an empty loop no true line.
				if strings.HasPrefix(place[len(file):], ":-") {
					return ", in " + path.Base(file)
				}
				return ", at " + path.Base(place)
			}
		}
	}
	return ""
}
