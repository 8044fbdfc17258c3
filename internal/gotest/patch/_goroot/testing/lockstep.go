package testing

import (
	"internal/lockstep/gotest/handover"
	"runtime"
	"slices"
	"strings"
)

// lockstepSelect leaves the tests that are being explored.
func lockstepSelect(tests []InternalTest) []InternalTest {
	var selected []InternalTest
	for _, test := range tests {
		if slices.Contains(runtime.LockstepSetup().Tests, test.Name) {
			selected = append(selected, test)
		}
	}
	return selected
}

func lockstepSelectFuzz(targets []InternalFuzzTarget) []InternalFuzzTarget {
	return slices.DeleteFunc(slices.Clone(targets), func(target InternalFuzzTarget) bool {
		return !slices.Contains(runtime.LockstepSetup().Tests, target.Name)
	})
}

func lockstepOmits(name string) bool { return slices.Contains(runtime.LockstepSetup().Omitted, name) }

// lockstepIsReal is false of a T that a test has made itself, to see whether a helper fails it.
func (c *common) lockstepIsReal() bool {
	top, _, _ := strings.Cut(c.name, "/")
	return c.parent != nil && slices.Contains(runtime.LockstepSetup().Tests, top)
}

func (c *common) lockstepTell(reason handover.Reason, text string) {
	if c.lockstepIsReal() {
		runtime.LockstepTell(reason, text, "")
	}
}

// lockstepFails ends the run at the first failure, so that the schedule ends with its cause.
//
//go:noinline
func (c *common) lockstepFails() {
	if !c.lockstepIsReal() {
		return
	}
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	ours := 0
	for frame, _ := frames.Next(); strings.HasPrefix(frame.Function, "testing.(*"); frame, _ = frames.Next() {
		ours++
	}
	if c.isSynctest { // its parent knows which functions are helpers
		c = c.parent
	}
	place := strings.TrimSuffix(c.callSite(ours+1), ": ")
	runtime.LockstepTell(handover.Failed, c.name, place)
}
