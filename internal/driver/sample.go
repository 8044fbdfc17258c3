package driver

import (
	"cmp"
	"context"
	"hash/crc32"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/splitmix"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

// Limits bound the sampling of one input. At least one schedule is always begun.
type Limits struct {
	// Schedules, if not 0, is the most to run.
	Schedules int
	// Steps, if not 0, ends the search once two schedules or more have taken that many in all.
	Steps int
	// Until, if set, is when to begin no more schedules.
	Until time.Time
	// First make the first runs, in place of the portfolio.
	First []search.Strategy
	// Visit, if not nil, sees each run that counts.
	Visit func(*search.Result)
	// Features asks for Outcome.Features.
	Features bool
}

// Usual returns the limits of a generated case. A long one gets fewer schedules, down to two,
// since a new input then finds more than another schedule of the old.
func Usual() Limits { return Limits{Schedules: 24, Steps: 12_000} }

// Usual is the function of that name, for this driver's target.
func (d *Driver) Usual() Limits {
	limits := Usual()
	limits.Schedules = cmp.Or(d.MostSchedules, limits.Schedules)
	return limits
}

// perVariation returns the limits of one set of the values that a program asks for. Those cost nothing
// to make, so each gets only one turn of the portfolio's methods.
func perVariation() Limits { return Limits{Schedules: 8, Steps: Usual().Steps} }

// thorough returns the limits of an input that is known to matter.
func thorough(until time.Time) Limits { return Limits{Schedules: 2000, Steps: 1_000_000, Until: until} }

func (l Limits) areReached(schedules, steps int) bool {
	return schedules == l.Schedules || l.Steps > 0 && schedules >= 2 && steps >= l.Steps
}

func expired(until time.Time) bool { return !until.IsZero() && time.Now().After(until) }

// A varier is a target whose program may ask for generated values as it runs; see search.Result.Varies.
type varier interface {
	// Vary returns the input with a number, counted from 1, in the search of base.
	Vary(base search.Input, number int, seed uint64) search.Input
}

// A sampling is the search of one case.
type sampling struct {
	Outcome
	// current is the case with the input in hand. That has had so many schedules and steps, and may need no more.
	current                    casefile.Case
	inputSchedules, inputSteps int
	inputIsDone                bool

	limits    Limits
	portfolio *strategy.Portfolio
	// orderings has those seen, each in a slot that its hash gives. One that is pushed out counts as new again.
	orderings []uint64
}

// Sample runs a case's input under the schedules that its seed gives, until one fails, a limit is reached or ctx
// ends. If the program asks for generated values, those change every few schedules. Apart from time and ctx, the
// outcome depends only on the arguments.
func (d *Driver) Sample(ctx context.Context, sampled *casefile.Case, limits Limits) Outcome {
	s := sampling{
		Outcome: Outcome{Verdict: search.Held}, limits: limits, portfolio: strategy.NewPortfolio(sampled.Seed),
	}
	if limits.Features {
		s.portfolio.KeepFeatures()
	}
	next := s.strategy()
	d.vary(&s, sampled)
	for next != nil {
		var doubted *search.Result
		d.Repeat(ctx, s.current.Input, next, func(result *search.Result) search.Strategy {
			if result.Verdict == search.Stopped && ctx.Err() != nil {
				return nil // it did not run to its end, so it does not count
			}
			s.count(result)
			switch {
			case d.needsRerun(result, limits):
				doubted = new(*result)
				doubted.Schedule = slices.Clone(result.Schedule)
			case !s.inputIsDone:
				return s.next(ctx)
			}
			return nil
		})
		if doubted != nil {
			d.rerun(ctx, &s.current, doubted, &s.Outcome)
		} else if !s.inputIsDone {
			break
		}
		next = s.next(ctx)
		if next != nil && s.inputIsDone {
			d.vary(&s, sampled)
		}
	}
	if limits.Features {
		s.Features = append(s.portfolio.Features(), combinations(s.Goals)...)
	}
	return s.Outcome
}

// combinations returns a feature for each goal, and for each two of them.
func combinations(goals []string) (features []search.Feature) {
	hashes := make([]uint64, len(goals))
	for i, goal := range goals {
		hashes[i] = splitmix.Mix(uint64(crc32.ChecksumIEEE([]byte(goal))))
		for _, other := range hashes[:i+1] {
			features = append(features, search.Feature{ID: hashes[i] + other})
		}
	}
	return features
}

// vary moves on to the next input.
func (d *Driver) vary(s *sampling, sampled *casefile.Case) {
	s.current, s.inputSchedules, s.inputSteps, s.inputIsDone = *sampled, 0, 0, false
	if target, varies := d.Target.(varier); varies {
		seed := splitmix.Mix(splitmix.Mix(sampled.Seed) + uint64(s.Inputs))
		s.current.Input = target.Vary(sampled.Input, s.Inputs+1, seed)
	}
}

// countInput decides when a set of generated values has had enough schedules.
func (s *sampling) countInput(result *search.Result) {
	if !result.Varies {
		return
	}
	if s.inputSchedules == 0 {
		s.Inputs++
	}
	s.inputSchedules++
	s.inputSteps += result.Steps
	s.inputIsDone = result.Sequential || perVariation().areReached(s.inputSchedules, s.inputSteps)
}

func (s *sampling) count(result *search.Result) {
	first := s.Schedules == 0
	s.Schedules++
	s.Steps += result.Steps
	s.Sequential = first && result.Sequential && !result.Varies
	s.countInput(result)
	s.Skipped = (first || s.Skipped) && result.Skipped
	s.reach(result.Goals)
	s.Note = cmp.Or(s.Note, result.Note)
	s.seeOrdering(result.Ordering)
	if s.limits.Visit != nil {
		s.limits.Visit(result)
	}
	if s.Schedules > len(s.limits.First) {
		s.portfolio.Learn(result)
	}
	switch result.Verdict {
	case search.Violated:
		s.fail(&s.current, result)
	case search.Inconclusive:
		s.giveUp(result.Reason)
		s.Part = result.Part
	default:
	}
}

func (s *sampling) seeOrdering(ordering uint64) {
	const slots, remembered = 1 << 16, 200
	if ordering == 0 {
		return
	}
	if s.orderings == nil {
		s.orderings = make([]uint64, slots)
	}
	isNew := 0.0
	if slot := &s.orderings[ordering%slots]; *slot != ordering {
		*slot, isNew = ordering, 1
	}
	s.Novelty += (isNew - s.Novelty) / float64(min(s.Schedules, remembered))
}

// next returns the strategy of the next run, or nil if the search is over.
func (s *sampling) next(ctx context.Context) search.Strategy {
	enough := s.limits.areReached(s.Schedules, s.Steps)
	if s.Verdict != search.Held || s.Sequential || enough || expired(s.limits.Until) || ctx.Err() != nil {
		return nil
	}
	return s.strategy()
}

func (s *sampling) strategy() search.Strategy {
	if s.Schedules < len(s.limits.First) {
		return s.limits.First[s.Schedules]
	}
	return s.portfolio.Next()
}

// Survey runs a failed case's input under other schedules. It is Violated if all fail in the same way, and
// otherwise Held.
func (d *Driver) Survey(ctx context.Context, failed *casefile.Case, limits Limits) Outcome {
	outcome := Outcome{Verdict: search.Violated}
	portfolio := strategy.NewPortfolio(failed.Seed + 1)
	// The first has no preemption, which is nearest to what Go does.
	d.Repeat(ctx, failed.Input, &search.Replay{}, func(result *search.Result) search.Strategy {
		if result.Verdict == search.Stopped {
			return nil
		}
		outcome.Schedules++
		if !result.Violation.SameBug(failed.Violation) {
			outcome.Verdict = search.Held
			return nil
		}
		if outcome.Schedules > 1 {
			portfolio.Learn(result)
		}
		if result.Sequential || outcome.Schedules == limits.Schedules || expired(limits.Until) {
			return nil
		}
		return portfolio.Next()
	})
	return outcome
}

// A realRunner is a target that can also run without control, under the machine's own scheduler and clock.
type realRunner interface {
	RunReal(ctx context.Context, input search.Input, seed uint64) search.Result
}

// SampleReal runs a case once without control. If that fails, it looks for a controlled schedule
// that fails too, since only that can be replayed exactly. A run that ctx cuts short does not count.
// The goals that it reaches are left out, since they would make counts vary.
func (d *Driver) SampleReal(ctx context.Context, sampled *casefile.Case) Outcome {
	target, able := d.Target.(realRunner)
	if !able {
		return Outcome{Verdict: search.Inconclusive, Reason: "this kind of case cannot run on real goroutines"}
	}
	result := target.RunReal(ctx, sampled.Input, sampled.Seed)
	if result.Verdict == search.Stopped {
		return Outcome{Verdict: search.Held}
	}
	outcome := Outcome{Verdict: result.Verdict, Reason: result.Reason, RealRuns: 1}
	if result.Verdict == search.Violated {
		outcome.Failed = d.Sample(ctx, d.CaseOf(sampled.Input, sampled.Seed+1), thorough(time.Time{})).Failed
	}
	if result.Verdict == search.Violated && outcome.Failed == nil {
		outcome.fail(sampled, &result)
		outcome.Failed.Mode = casefile.Real
	}
	return outcome
}
