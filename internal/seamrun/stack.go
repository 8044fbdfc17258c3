package seamrun

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/lockstep/lockstep/internal/frames"
	"github.com/lockstep/lockstep/internal/search"
)

// shownFrames is how many of the program's frames a trace keeps for one step.
const shownFrames = 4

// A callStack is cheap to capture and can be a map key.
type callStack [24]uintptr

//go:norace
func (s *callStack) capture() {
	*s = callStack{}
	runtime.Callers(3, s[:])
}

// frames returns the innermost frames that are the program's own.
func (s *callStack) frames() []search.Frame { return s.innermost(shownFrames, "") }

// innermost leaves out the frames that were called from observerSource, unless that is empty.
func (s *callStack) innermost(limit int, observerSource string) []search.Frame {
	length := 0
	for length < len(s) && s[length] != 0 {
		length++
	}
	var own []search.Frame
	for iterator, more := runtime.CallersFrames(s[:length]), length > 0; more; {
		var frame runtime.Frame
		frame, more = iterator.Next()
		if observerSource != "" && strings.HasSuffix(frame.File, observerSource) {
			own = nil
		} else if len(own) < limit && !frames.IsMachinery(frame.Function, frame.File) {
			own = append(own, search.Frame{Function: frames.FunctionName(frame.Function), File: frame.File,
				Line: frame.Line})
		}
	}
	return own
}

// Callers returns the calling goroutine's innermost frames that are the program's own.
func Callers() []search.Frame {
	var stack callStack
	stack.capture()
	return stack.innermost(len(stack), "")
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
	for iterator, more := runtime.CallersFrames(c.stack[:]), true; more; {
		var frame runtime.Frame
		frame, more = iterator.Next()
		if strings.HasSuffix(frame.Function, "seamrun.(*run).serve") ||
			strings.HasSuffix(frame.Function, "seamrun.(*run).switchAway") {
			return true
		}
	}
	return false
}

func (c *crash) violation(thread string) search.Violation {
	violation := search.Violation{Invariant: "panic", Cause: "panic", Message: thread + " panicked: " + c.message}
	if frames := c.stack.frames(); len(frames) > 0 {
		violation.Cause = "in " + frames[0].Function
		violation.Message = fmt.Sprintf("%s panicked at %s: %s", thread, frames[0], c.message)
	}
	return violation
}

// threadEntry is in the stack of each goroutine that is a thread.
const threadEntry = "seamrun.(*thread).main"

// stuckPlace finds, in a dump of all goroutines, a thread that is not waiting
// for the explorer, and says where it is.
func stuckPlace() string {
	for goroutine := range strings.SplitSeq(frames.AllStacks(), "\n\n") {
		if !strings.Contains(goroutine, threadEntry) || strings.Contains(goroutine, "seamrun.(*thread).ask") {
			continue
		}
		for _, place := range frames.InDump(goroutine) {
			if file, _, noLine := strings.Cut(place, ":-"); noLine { // the compiler gives an empty loop none
				return ", in " + file
			}
			return ", at " + place
		}
	}
	return ""
}
