package explain

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// How much a step says about a failure.
const (
	noise    = iota // never shown
	routine         // locking, waking and exiting, unless the failure is a hang
	shared          // touches what another thread touches
	telling         // a suite's own words; in a hang, also an exit or a wake-up
	conflict        // touches what a preempted thread had just seen, or was about to
	turning         // either side of a preemption, or the last steps before the end
	verdict
)

// stepsThatMatter picks at most limit steps, by weight and then the latest first.
func stepsThatMatter(all []search.TraceStep, suspects []search.ThreadID, limit int, hung bool) []search.TraceStep {
	weights := weigh(all, suspects, hung)
	var chosen []int
	for i, weight := range weights {
		if weight > noise {
			chosen = append(chosen, i)
		}
	}
	slices.SortFunc(chosen, func(a, b int) int { return cmp.Or(weights[b]-weights[a], b-a) })
	chosen = chosen[:min(limit, len(chosen))]
	slices.Sort(chosen)
	return fold(all, chosen, func(index int) bool {
		return weights[index] >= conflict && (all[index].Object != 0 || all[index].Preemption || hung)
	})
}

// ownWeight is a step's weight whatever stands around it.
func ownWeight(step search.TraceStep, isShared, hung bool) int {
	switch step.Kind {
	case "fail", "panic":
		return verdict
	case opcode.Delay.String(), "stranded":
		return turning
	case "note":
		return telling
	case "exit", opcode.Sleep.String(), opcode.Park.String(), opcode.Unpark.String():
		if hung {
			return telling
		}
		return routine
	case opcode.Choose.String():
		return shared
	}
	switch {
	case !isShared || step.Kind == opcode.GroupAdd.String():
		return noise
	case !hung && (step.Kind == opcode.Lock.String() || step.Kind == opcode.Unlock.String()):
		return routine
	}
	return shared
}

func weigh(steps []search.TraceStep, suspects []search.ThreadID, hung bool) []int {
	isShared, isCause, isRepeat := sharedObjects(steps), causes(steps, suspects), repeats(steps)
	weights := make([]int, len(steps))
	for i, step := range steps {
		weights[i] = ownWeight(step, isShared[step.Object], hung)
		// A goroutine of the standard library's own has no caller among the user's code.
		isAside := !isCause[i] && step.Kind != "note" || isRepeat[i] || step.Inside != "" && step.Caller.File == ""
		if isAside && weights[i] < turning {
			weights[i] = noise
		}
		if !hung && (slices.Contains(suspects, step.Thread) && step.Object != 0 && !isRepeat[i] ||
			step.Child != 0 && slices.Contains(suspects, step.Child)) {
			weights[i] = max(weights[i], conflict)
		}
	}
	// Of many preemptions, as in a case that has not been shrunk, the last few matter.
	for i, left := len(steps)-1, 3; i > 0 && left > 0; i-- {
		if steps[i].Preemption {
			weighPreemption(steps, weights, i)
			left--
		}
	}
	for i, left := len(steps)-1, 4; i >= 0 && left > 0; i-- {
		if weights[i] > routine {
			weights[i] = max(weights[i], turning)
			left--
		}
	}
	return weights
}

// weighPreemption marks the steps around the gap that opens at index, and what
// other threads did to the same objects during it.
func weighPreemption(steps []search.TraceStep, weights []int, index int) {
	weights[index] = max(weights[index], turning)
	previous := index - 1
	for previous > 0 && steps[previous].Late > 0 {
		previous--
	}
	victim := steps[previous].Thread
	nearest := func(direction int) int {
		for i := index + direction; i >= 0 && i < len(steps); i += direction {
			if steps[i].Thread == victim && steps[i].Object != 0 {
				weights[i] = max(weights[i], turning)
				return i
			}
		}
		return index
	}
	before, after := nearest(-1), nearest(+1)
	for i, left := index, 3; left > 0 && i < len(steps) && (i < after || after == index); i++ {
		if object := steps[i].Object; object != 0 && (object == steps[before].Object || object == steps[after].Object) {
			weights[i] = max(weights[i], conflict)
			left--
		}
	}
}

// sharedObjects finds the objects that two threads use and one of them writes.
func sharedObjects(steps []search.TraceStep) map[search.ObjectID]bool {
	first := map[search.ObjectID]search.ThreadID{}
	several, written := map[search.ObjectID]bool{}, map[search.ObjectID]bool{}
	for _, step := range steps {
		if step.Object == 0 {
			continue
		}
		if thread, used := first[step.Object]; !used {
			first[step.Object] = step.Thread
		} else if thread != step.Thread {
			several[step.Object] = true
		}
		written[step.Object] = written[step.Object] || step.Wrote
	}
	for object := range several {
		several[object] = written[object]
	}
	return several
}
