package explain

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

// suspects lists the threads that a failure is about, besides the one that met it. In a hang those are all that
// are left. Otherwise they are those whose places its message has, as that of a leak detector does.
func suspects(trace *search.Trace, violation search.Violation) (threads []search.ThreadID) {
	var failing []search.ThreadID
	for _, step := range trace.Steps {
		if step.Kind == "fail" || step.Kind == "panic" {
			failing = append(failing, step.Thread)
		}
	}
	for index, thread := range trace.Threads {
		id := search.ThreadID(index)
		isNamed := thread.Blocked && len(thread.Frames) > 0 && !slices.Contains(failing, id) &&
			strings.Contains(violation.Message, "/"+thread.Frames[0].String()+" ")
		if !thread.Exited && violation.IsHang() || isNamed {
			threads = append(threads, id)
		}
	}
	return threads
}

// causes marks the steps that can have led to where the run ended: those of the suspects and of the last thread,
// those that changed an object before one of those used it, and so on.
func causes(steps []search.TraceStep, suspects []search.ThreadID) []bool {
	isCause := make([]bool, len(steps))
	threads, objects := map[search.ThreadID]bool{}, map[search.ObjectID]bool{}
	for _, id := range suspects {
		threads[id] = true
	}
	for i, step := range slices.Backward(steps) {
		isEnd := i == len(steps)-1 || step.Kind == "fail" || step.Kind == "panic"
		// A preemption that the shrinker has left is needed, though a data race may hide why.
		if isEnd || step.Preemption || step.Wrote && objects[step.Object] || step.Child != 0 && threads[step.Child] {
			threads[step.Thread] = true
		}
		if i+1 < len(steps) && steps[i+1].Preemption {
			threads[step.Thread] = true
		}
		isCause[i] = threads[step.Thread]
		if isCause[i] {
			objects[step.Object] = step.Object != 0
		}
	}
	return isCause
}

// repeats marks each step that its thread takes again from the same place, twice or more, as in a loop that retries.
func repeats(steps []search.TraceStep) []bool {
	type place struct {
		thread search.ThreadID
		kind   string
		object search.ObjectID
		frame  search.Frame
	}
	const kept = 2
	isRepeat, later := make([]bool, len(steps)), map[place]int{}
	for i, step := range slices.Backward(steps) {
		if len(step.Frames) > 0 && step.Noun != "" {
			key := place{step.Thread, step.Kind, step.Object, step.Frames[0]}
			isRepeat[i] = later[key] >= kept
			later[key]++
		}
	}
	return isRepeat
}

// fold makes one entry of the steps that a thread takes in a row within one call of a library. It
// leaves alone those for which stands is true.
func fold(steps []search.TraceStep, chosen []int, stands func(index int) bool) []search.TraceStep {
	var folded []search.TraceStep
	for _, index := range chosen {
		step := steps[index]
		if step.Caller.File == "" || stands(index) {
			folded = append(folded, step)
			continue
		}
		last := len(folded) - 1
		if last < 0 || folded[last].Thread != step.Thread || folded[last].Caller != step.Caller {
			folded = append(folded, search.TraceStep{
				Step: step.Step, Thread: step.Thread, Kind: "note", Text: "is in " + step.Inside,
				Frames: []search.Frame{step.Caller}, Caller: step.Caller,
			})
		}
	}
	return folded
}
