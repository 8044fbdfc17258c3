package seamrun

import (
	"context"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/search"
)

// An Executor is the search.Executor of this package, with the rest of what a driver asks of a
// target's runs. The zero value runs an [Input]. Use one per goroutine, and Close it.
type Executor struct {
	// Bind, if not nil, gives an input that is only data the code that runs it.
	Bind func(search.Input) Input
	// MaxRecorded is the Config's, for schedules that their seed can stand in for.
	MaxRecorded int
	// OnMilestone, if not nil, is called at each Env.Pass, on the thread that passes.
	OnMilestone func(Milestone)

	Runner Runner
}

func (e *Executor) prepare(ctx context.Context, input search.Input) (Config, func(*Env)) {
	if e.Bind != nil {
		input = e.Bind(input)
	}
	program := input.(Input)
	config := ConfigFor(program)
	config.stop = ctx.Done()
	report, run := e.OnMilestone, program.Run
	if repeatable, remembers := program.(interface{ Remembering() func(*Env) }); remembers {
		run = repeatable.Remembering()
	}
	return config, func(env *Env) {
		env.ctx, env.onMilestone = ctx, report
		run(env)
	}
}

// Run implements search.Executor.
func (e *Executor) Run(ctx context.Context, input search.Input, strategy search.Strategy) search.Result {
	config, program := e.prepare(ctx, input)
	return e.Runner.Run(config, strategy, program)
}

// Trace implements search.Executor.
func (e *Executor) Trace(ctx context.Context, input search.Input, strategy search.Strategy) search.Result {
	config, program := e.prepare(ctx, input)
	config.Trace = true
	return e.Runner.Run(config, strategy, program)
}

// Repeat implements search.Executor.
func (e *Executor) Repeat(
	ctx context.Context, input search.Input, strategy search.Strategy, next func(*search.Result) search.Strategy,
) {
	config, program := e.prepare(ctx, input)
	if _, stored := strategy.(*search.Replay); !stored {
		config.MaxRecorded = e.MaxRecorded
	}
	e.Runner.repeat(config, strategy, program, next)
}

// RunReal runs input once on real goroutines.
func (e *Executor) RunReal(ctx context.Context, input search.Input, seed uint64) search.Result {
	_, program := e.prepare(ctx, input)
	return RunReal(ctx, seed, program)
}

// LateEscape is the Runner's.
func (e *Executor) LateEscape() string { return e.Runner.LateEscape() }

// Unseen is the function of that name.
func (*Executor) Unseen(violation search.Violation) string { return Unseen(violation) }

// MustRecur is false: whatever fails a run on the seam is the program's own doing.
func (*Executor) MustRecur(search.Violation) bool { return false }

// Close releases the threads. The Executor may be used again afterwards.
func (e *Executor) Close() { e.Runner.Close() }

// Unseen says why this build cannot see a violation, or is empty if it can.
func Unseen(violation search.Violation) string {
	switch {
	case violation.IsRace() && !hook.RaceEnabled:
		return "the case is a data race, which shows only in a build with -race"
	case violation.Invariant == "live" && violation.Cause == lostWakeUp && hook.RaceEnabled:
		return "the case is a wake-up that a timeout hides, which shows only in a build without -race"
	}
	return ""
}
