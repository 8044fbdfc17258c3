package tracker

import (
	"testing"

	model "github.com/lockstep/lockstep/model/tracker"
	"github.com/lockstep/lockstep/runtime/cores"
)

// BenchmarkTracker times a dispatch and its completion, with the queries that a
// scheduler makes on the way: where a block could start, where it could wait,
// and which cores to poll. The shape changes every cycle.
func BenchmarkTracker(b *testing.B) {
	b.Run("clusters=36/impl=mask", benchmarkMask)
	b.Run("clusters=36/impl=model", benchmarkModel)
}

func benchmarkMask(b *testing.B) {
	var tracker cores.Tracker
	if err := tracker.AssignShare(cores.A5, 1, 0); err != nil {
		b.Fatal(err)
	}
	cycle := [...]cores.Shape{cores.AIC, cores.AIV}
	for turn := 0; b.Loop(); turn++ {
		shape := cycle[turn%len(cycle)]
		token, _ := tracker.Dispatch(tracker.Idle(shape).Lowest())
		_, _, _ = tracker.Observe(tracker.Running().Lowest(), token.Ack())
		waiting := tracker.Pending(shape).Count()
		if _, completed, err := tracker.Observe(tracker.Running().Lowest(), token.Fin()); completed != 1 || waiting != 1 {
			b.Fatalf("%d completed, %d pending candidates: %v", completed, waiting, err)
		}
	}
}

func benchmarkModel(b *testing.B) {
	tracker, err := model.Assign(runtimeLimits, cores.A5, 1, 0)
	if err != nil {
		b.Fatal(err)
	}
	cycle := [...]model.Shape{{AIC: true}, {AIV0: true}}
	for turn := 0; b.Loop(); turn++ {
		shape := cycle[turn%len(cycle)]
		token, _ := tracker.Dispatch(tracker.Candidates(shape, model.RunNow)[0])
		_, _ = tracker.Observe(tracker.Running()[0], token, false)
		waiting := len(tracker.Candidates(shape, model.Pending))
		if completed, err := tracker.Observe(tracker.Running()[0], token, true); len(completed) != 1 || waiting != 1 {
			b.Fatalf("%d completed, %d pending candidates: %v", len(completed), waiting, err)
		}
	}
}
