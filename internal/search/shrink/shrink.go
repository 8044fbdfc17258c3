// Package shrink makes a failure smaller: its input and its schedule together.
// Every step is confirmed by running it, and keeps the invariant and the cause.
package shrink

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

const (
	// DefaultWork is about three seconds. Work is counted in steps rather than
	// time, so that a failure shrinks to the same case on any machine.
	DefaultWork = 25_000_000
	// A run costs this much work besides its steps, and so much more per operation.
	workPerRun, workPerOperation = 150, 15
)

// efforts lists how many fresh schedules a smaller input gets when the old one
// no longer fails it. Cheap rounds go first and remove the most.
var efforts = []int{2, 16, 128, 1024}

// A drawn input is one that its runs may use otherwise than it is written, and report in search.Result.Used.
// What was used of a smaller one need not be smaller, so that is checked.
type drawn interface {
	SimplerThan(search.Input) bool
}

type shrinker struct {
	ctx      context.Context
	executor search.Executor
	random   *rand.Rand
	best     search.Failure
	work     int // left
	effort   int
	// fails, if not nil, judges inputs in place of executor.
	fails func(search.Input) bool
}

// Shrink returns the smallest failure that it can reach from failure within
// work, and before ctx ends. At worst that is failure itself.
func Shrink(ctx context.Context, executor search.Executor, failure search.Failure, work int) search.Failure {
	s := &shrinker{ctx: ctx, executor: executor, random: rand.New(rand.NewPCG(1, 2)), best: failure}
	// The last share is the schedule's, so that a stubborn input cannot use it up.
	s.work = work - work/4
	s.trimSchedule(1)
	s.keepLastSwitches()
	s.trimSchedule(math.MaxInt)
	for level, effort := range efforts {
		s.effort = effort
		for s.shrinkInput(level > 0) {
		}
		// A schedule with few preemptions carries over to smaller inputs far more often.
		s.simplifyTurns()
	}
	s.work = max(s.work, 0) + work/4
	s.shrinkSchedule()
	// What is left may buy a smaller input under the simpler schedule.
	s.effort = efforts[0]
	if s.work > work/8 && s.shrinkInput(true) {
		s.shrinkSchedule()
	}
	return s.best
}

// Input shrinks an input that cannot be run in this process. It returns the
// smallest that it reaches before ctx ends, and of which fails is true.
func Input(ctx context.Context, input search.Input, fails func(search.Input) bool) search.Input {
	s := &shrinker{ctx: ctx, best: search.Failure{Input: input}, work: math.MaxInt, fails: fails}
	for s.shrinkInput(true) {
	}
	return s.best.Input
}

func (s *shrinker) spent() bool { return s.work <= 0 || s.ctx.Err() != nil }

// run runs input once and reports whether it shows the same bug.
func (s *shrinker) run(input search.Input, by search.Strategy) (search.Result, bool) {
	result := s.executor.Run(s.ctx, input, s.bound(by))
	s.work -= result.Steps + result.Overhead + workPerRun + workPerOperation*input.Operations()
	same := result.Verdict == search.Violated && result.Violation.SameBug(s.best.Violation)
	return result, same && !result.ClockRanAhead
}

// tryInput adopts candidate if some schedule makes it show the same bug.
func (s *shrinker) tryInput(candidate search.Input) bool {
	s.work -= workPerRun
	if s.spent() || candidate.Validate() != nil || candidate.Operations() > s.best.Input.Operations() {
		return false
	}
	if s.fails != nil {
		same := s.fails(candidate)
		if same {
			s.best.Input = candidate
		}
		return same
	}
	turns := turnsOf(s.best.Schedule)
	result, same := s.run(candidate, follow(turns))
	portfolio := strategy.NewPortfolio(s.random.Uint64())
	for attempt := 0; !same && attempt < s.effort && !s.spent(); attempt++ {
		if len(result.Schedule) == 0 || result.Verdict == search.Inconclusive {
			return false // it has no other schedule, or cannot be judged
		}
		if attempt%2 == 1 && len(turns) > 0 {
			result, same = s.run(candidate, follow(jitter(turns, s.random)))
		} else {
			result, same = s.run(candidate, portfolio.Next())
			portfolio.Learn(&result)
		}
	}
	if used, isDrawn := result.Used.(drawn); !same || isDrawn && !used.SimplerThan(s.best.Input) {
		return false
	}
	s.best = search.FailureOf(candidate, &result)
	return true
}
