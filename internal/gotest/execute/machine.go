// Package execute is the executor for Go tests. It runs inside the test binary, where it tells the
// patched runtime which goroutine goes next, moves the clock, and judges how each run ends.
package execute

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/search"
)

// A Machine runs the test's program, one run after another. Each run finds it as a fresh process would be.
// An event lasts until the next call.
type Machine interface {
	Begin(*handover.Setup) *handover.Event
	Resume(handover.Command) *handover.Event
	// Stack says where a thread is.
	Stack(search.ThreadID) Stack
	// Origin says how a live thread began.
	Origin(search.ThreadID) Origin
	// Leaked lists the threads that nothing reachable could wake. No Resume may follow.
	Leaked() []int32
	// Output is the end of what the program has printed.
	Output() string
	// Coverage is what the run has reached, and Compared lists constants that the program has compared data with.
	Coverage() handover.Coverage
	Compared() [][]byte
	End()
}

// A Stack is a thread's place in the user's code.
type Stack struct {
	// Frames are innermost first. For a thread that has none of the user's, they are the standard library's.
	Frames []search.Frame
	User   bool
	// Inside names the function of the standard library that the user's code has called, if that is no mere primitive.
	Inside string
}

// shown is the frames that a trace keeps for one step.
func (s Stack) shown() []search.Frame {
	const most = 8
	return s.Frames[:min(len(s.Frames), most)]
}

// An Origin has empty strings for what is not known.
type Origin struct {
	// Name says what the thread runs, and Started is a place, as in "pool.go:41".
	Name, Started string
	// IsUsers says that Name is that of one of the user's functions.
	IsUsers bool
}

// EmptyFolder removes what a run has left in its temporary folder.
func EmptyFolder(folder string) {
	entries, _ := os.ReadDir(folder) // the test will meet any trouble itself
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if os.RemoveAll(path) == nil {
			continue
		}
		_ = filepath.WalkDir(path, func(inner string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = os.Chmod(inner, 0o700)
			}
			return nil
		})
		_ = os.RemoveAll(path)
	}
}
