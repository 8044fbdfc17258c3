package signals

import (
	"slices"

	"github.com/lockstep/lockstep/model/launch"
)

const (
	goalWrap        = "stream assignment wraps"
	goalJoin5       = "join of 5 cross-stream segments"
	goalJoin6       = "join of 6 cross-stream segments"
	goalJoin11      = "join of 11 cross-stream segments"
	goalShortQueue  = "launch longer than its queue"
	goalRelaunch    = "launch behind an unfinished one"
	goalOtherStream = "launch behind an unfinished one on another stream"
	goalTenLaunches = "10 unsynchronized launches"
	goalNoFence     = "fences run out"
	goalOverlap     = "kernels overlap"
	goalRefusal     = "refusal"
	goalError       = "kernel error"
	goalPanic       = "kernel panic"
	goalGoexit      = "kernel ends its goroutine"
	goalCancelled   = "kernel sees its context cancelled"
)

var (
	goals = []string{
		goalWrap, goalJoin5, goalJoin6, goalJoin11, goalShortQueue, goalRelaunch, goalOtherStream,
		goalTenLaunches, goalNoFence, goalOverlap, goalRefusal, goalError, goalPanic, goalGoexit, goalCancelled,
	}
	joinGoals    = map[int]string{5: goalJoin5, 6: goalJoin6, 11: goalJoin11}
	failureGoals = [...]string{ReturnsError: goalError, Panics: goalPanic, ExitsGoroutine: goalGoexit}
)

// planGoals lists the goals that any launch of a graph reaches.
func (r *run) planGoals(model launch.Graph, plan []launch.Segment) []string {
	var reached []string
	onLaunchStream := 0
	for i, waits := range model.CrossStreamWaits(plan) {
		if goal, ok := joinGoals[waits]; ok {
			reached = append(reached, goal)
		}
		if i >= launch.MaxStreams && plan[i-launch.MaxStreams].Level == plan[i].Level {
			reached = append(reached, goalWrap)
		}
		if plan[i].Stream == 0 {
			onLaunchStream++
		}
	}
	if onLaunchStream > r.input.queueCapacity() {
		reached = append(reached, goalShortQueue)
	}
	return slices.Compact(reached)
}

func (r *run) reachLaunchGoals(target *instance, stream, pending int) {
	for _, goal := range target.goals {
		r.env.Reach(goal)
	}
	if pending > 0 && stream == target.lastStream {
		r.env.Reach(goalRelaunch)
	} else if pending > 0 {
		r.env.Reach(goalOtherStream)
	}
	if pending == r.input.Fences {
		r.env.Reach(goalNoFence)
	}
	if target.unsynchronized+1 == 10 {
		r.env.Reach(goalTenLaunches)
	}
}
