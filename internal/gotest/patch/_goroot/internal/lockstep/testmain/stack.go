package testmain

import (
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"internal/lockstep/frames"
	"internal/lockstep/gotest/execute"
	"internal/lockstep/gotest/handover"
	"internal/lockstep/search"
)

// A callStack can be a map key.
type callStack [64]uintptr

func (m *machine) Stack(thread search.ThreadID) execute.Stack {
	var callers callStack
	count := runtime.LockstepCallers(int32(thread), callers[:])
	stack, known := m.stacks[callers]
	if !known && count > 0 {
		stack = m.resolve(slices.Clone(callers[:count]))
		m.stacks[callers] = stack
	}
	return stack
}

func (m *machine) resolve(callers []uintptr) execute.Stack {
	var user, library []search.Frame
	inside := ""
	for iterator, more := runtime.CallersFrames(callers), true; more; {
		var frame runtime.Frame
		frame, more = iterator.Next()
		shown := search.Frame{Function: frames.FunctionName(frame.Function), File: frame.File, Line: frame.Line}
		role := runtime.LockstepRoleOf(frame.Function)
		// A closure that was inlined bears its caller's name, so its file has the last word.
		isUser := role == handover.User && (path.Dir(frame.File) == m.job.Folder || !frames.IsMachinery("", frame.File))
		switch {
		case path.Base(frame.File) == "_cgo_gotypes.go":
		case isUser:
			user = append(user, shown)
		case len(user) > 0 || role >= handover.Primitive || role == handover.User || role == handover.Lasting:
		case role == handover.Quiet:
			inside = shown.Function
		default:
			inside, library = shown.Function, append(library, shown)
		}
	}
	if len(user) == 0 {
		return execute.Stack{Frames: library}
	}
	return execute.Stack{Frames: user, User: true, Inside: inside}
}

var closure = regexp.MustCompile(`\.(func|gowrap)\d+(\.\d+)*$`)

func (m *machine) Origin(thread search.ThreadID) (origin execute.Origin) {
	entry, started := runtime.LockstepOrigin(int32(thread))
	if started != 0 {
		if stack := m.resolve([]uintptr{started}); len(stack.Frames) > 0 {
			origin.Started = stack.Frames[0].String()
		}
	}
	function := runtime.FuncForPC(entry).Name()
	role, shown := runtime.LockstepRoleOf(function), frames.FunctionName(function)
	switch {
	case role == handover.User && !closure.MatchString(function):
		origin.Name = strings.TrimSuffix(shown[strings.LastIndexByte(shown, '.')+1:], "-fm")
		origin.IsUsers = true
	case role == handover.Library || role == handover.Conduit:
		origin.Name = closure.ReplaceAllString(shown, "")
	case role != handover.Quiet && origin.Started != "":
		origin.Name = "go@" + origin.Started
	}
	return origin
}
