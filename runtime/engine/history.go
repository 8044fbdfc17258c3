package engine

import (
	"time"

	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// A walk is split among the schedulers if the Definition's last launch took this long for a node. Shorter
// kernels go faster on one processor, and beside longer ones the cost of join counters does not show.
const (
	shortestSplitNode = 300 * time.Nanosecond
	longestSplitNode  = 10 * time.Microsecond
)

// A split walk is cut when kernels are uneven or a scheduler is busy elsewhere, and
// that wastes a wait. So after a few cuts in a row the Definition is not split for a while.
const (
	cutsInARow = 3
	splitPause = 10 * time.Millisecond
)

// maxHistories bounds what an engine remembers of Definitions that may never be launched again.
const maxHistories = 1024

// A history is what an engine has learned of one Definition.
type history struct {
	worthSplitting atomic.Bool
	// The rest belongs to the launch that has the tracks.
	timetable *timetable // made when it is first needed
	cuts      int
	pauseEnd  int64
}

func (all *tracks) historyOf(definition *graph.Definition) *history {
	known := all.histories[definition.Tag()]
	if known == nil && all.histories != nil {
		if len(all.histories) == maxHistories {
			clear(all.histories)
		}
		known = new(history)
		all.histories[definition.Tag()] = known
	}
	return known
}

// remember learns from a launch that has finished, and gives back the tracks.
func (s *scheduler) remember(t *task, now int64) {
	known, wasCut := t.walk.history, t.walk.wasCut.Load()
	nodeTime := time.Duration(now-t.walk.began) * time.Duration(s.takers) / time.Duration(t.definition.Len())
	shared := wasCut || t.walk.timetable != nil
	known.worthSplitting.Store(shared && nodeTime >= shortestSplitNode && nodeTime <= longestSplitNode)
	if t.walk.timetable == nil {
		return
	}
	if known.cuts++; !wasCut {
		known.cuts = 0
	}
	if known.cuts >= cutsInARow {
		known.pauseEnd = now + int64(splitPause)
	}
	s.run.engine.tracks.taken.Store(false)
}
