package check

import (
	"context"
	"sync/atomic"

	"github.com/lockstep/lockstep/internal/explorer"
)

// A Position is where a long case stands.
type Position struct {
	// Case counts from 1. So does Schedule, which is 0 on real goroutines.
	Case, Schedule int
	explorer.Milestone
}

// A watcher follows the runs of one case. The zero value reports to no one.
type watcher struct {
	caseNumber int
	report     func(Position)
	schedules  atomic.Int64 // begun so far
}

// watched is an input whose runs report their milestones, and stop at the first one after ctx ends.
type watched struct {
	explorer.Input
	ctx     context.Context
	watcher *watcher
	// maxRecorded is for explorer.Config.
	maxRecorded int
}

func (w watched) Configure(config *explorer.Config) {
	*config = explorer.ConfigFor(w.Input)
	config.MaxRecorded = w.maxRecorded
}

func (w watched) Run(env *explorer.Env) {
	schedule := 0
	if env.Controlled() {
		schedule = int(w.watcher.schedules.Add(1))
	}
	env.OnMilestone(func(milestone explorer.Milestone) {
		if w.ctx.Err() != nil {
			env.Abandon()
		}
		if report := w.watcher.report; report != nil {
			report(Position{Case: w.watcher.caseNumber, Schedule: schedule, Milestone: milestone})
		}
	})
	w.Input.Run(env)
}
