package shrink

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// freshAttempts is how many new schedules must fail to improve on the best
// before it counts as minimal.
const freshAttempts = 6000

// freshWorkPerStep ends those attempts sooner where runs are costly, since a short schedule has few simpler ones.
const freshWorkPerStep = 150_000

// longSchedule is a length at which each rerun is slow.
const longSchedule = 20_000

// trimSchedule keeps the shortest start of the schedule, up to longest, that still leads to the failure, and drops
// the preemptions after it. A hang beside a ticker has thousands of those, too many to try one at a time.
func (s *shrinker) trimSchedule(longest int) {
	whole := s.best.Schedule
	for length := 1; length < len(whole) && length <= longest && whole.Preemptions() > 0; length *= 2 {
		if s.trySchedule(&search.Replay{Schedule: whole[:length]}) &&
			s.best.Schedule.Preemptions() < whole.Preemptions() {
			return
		}
	}
}

// scheduleIsDone is true of a long schedule with no preemption to remove, since little else is worth its reruns.
func (s *shrinker) scheduleIsDone() bool {
	return s.spent() || len(s.best.Schedule) >= longSchedule && s.best.Schedule.Preemptions() == 0
}

// shrinkSchedule seeks the least delay, then the fewest preemptions, and then the fewest steps.
func (s *shrinker) shrinkSchedule() {
	s.simplifyTurns()
	// Edits stop at a local minimum; a simpler schedule may look nothing like this one.
	workAtBest := s.work
	for attempt := 0; attempt < freshAttempts && !s.scheduleIsDone(); attempt++ {
		if workAtBest-s.work >= freshWorkPerStep*len(s.best.Schedule) {
			return
		}
		var candidate search.Strategy = s.newSparse()
		if attempt%4 == 0 {
			candidate = follow(jitter(turnsOf(s.best.Schedule), s.random))
		}
		if s.trySchedule(candidate) {
			s.simplifyTurns()
			attempt, workAtBest = 0, s.work
		}
	}
}

func (s *shrinker) trySchedule(candidate search.Strategy) bool {
	if s.spent() {
		return false
	}
	result, same := s.run(s.best.Input, candidate)
	if !same || cmp.Or(
		cmp.Compare(result.Schedule.Delay(), s.best.Schedule.Delay()),
		cmp.Compare(result.Schedule.Preemptions(), s.best.Schedule.Preemptions()),
		cmp.Compare(len(result.Schedule), len(s.best.Schedule)),
		cmp.Compare(switches(result.Schedule), switches(s.best.Schedule)),
		cmp.Compare(oddChoices(result.Schedule), oddChoices(s.best.Schedule))) >= 0 {
		return false
	}
	s.best = search.FailureOf(s.best.Input, &result)
	return true
}

func switches(schedule search.Schedule) int {
	count := 0
	for i := 1; i < len(schedule); i++ {
		if schedule[i].Thread != schedule[i-1].Thread {
			count++
		}
	}
	return count
}

// oddChoices counts those that are not the first, which is the plainest.
func oddChoices(schedule search.Schedule) int {
	count := 0
	for _, step := range schedule {
		if step.Kind == opcode.Choose && step.Value != 0 {
			count++
		}
	}
	return count
}

// simplifyTurns edits runs of turns, long runs first, until no edit helps.
func (s *shrinker) simplifyTurns() {
	for improved := true; improved && !s.scheduleIsDone(); {
		improved = false
		turns := turnsOf(s.best.Schedule)
		for size := len(turns); size > 0; size /= 2 {
			for start := 0; start < len(turns) && !s.spent(); {
				if s.editTurns(turns, start, min(start+size, len(turns))) {
					turns, improved = turnsOf(s.best.Schedule), true
				} else {
					start += size
				}
			}
		}
	}
}

// Each edit returns nil if it has nothing to change in the range.
var turnEdits = []func(turns []turn, start, end int) []turn{
	slices.Delete[[]turn], gather, unpreempt, postpone, undelay, plainChoices(0), plainChoices(1), plainChoices(2),
}

func (s *shrinker) editTurns(turns []turn, start, end int) bool {
	for _, edit := range turnEdits {
		if edited := edit(slices.Clone(turns), start, end); edited != nil && s.trySchedule(follow(edited)) {
			return true
		}
	}
	return false
}

// unpreempt lets each turn of the range run until it blocks.
func unpreempt(turns []turn, start, end int) []turn {
	changed := false
	for i := start; i < end; i++ {
		changed = changed || turns[i].steps != untilBlocked || turns[i].spins > 0
		turns[i].steps, turns[i].spins = untilBlocked, 0
	}
	if !changed {
		return nil
	}
	return turns
}

// undelay takes a delay from each turn of the range.
func undelay(turns []turn, start, end int) []turn {
	changed := false
	for i := start; i < end; i++ {
		changed = changed || turns[i].delays > 0
		turns[i].delays = max(0, turns[i].delays-1)
	}
	if !changed {
		return nil
	}
	return turns
}

// plainChoices returns the edit that makes each turn's choices 0, but for the first few.
func plainChoices(kept int) func([]turn, int, int) []turn {
	return func(turns []turn, start, end int) []turn {
		changed := false
		for i := start; i < end; i++ {
			if choices := turns[i].choices; len(choices) > kept && slices.Max(choices[kept:]) > 0 {
				turns[i].choices, changed = choices[:kept], true
			}
		}
		if !changed {
			return nil
		}
		return turns
	}
}

// gather gives each thread one turn in the range, with the steps of all of its
// turns there. For a single turn it pulls the thread's next one forward.
func gather(turns []turn, start, end int) []turn {
	if end-start == 1 {
		next := nextTurn(turns, start)
		if next < 0 {
			return nil
		}
		turns[start] = joined(turns[start], turns[next])
		return slices.Delete(turns, next, next+1)
	}
	var gathered []turn
	for _, current := range turns[start:end] {
		if first := slices.IndexFunc(gathered, func(t turn) bool { return t.thread == current.thread }); first >= 0 {
			gathered[first] = joined(gathered[first], current)
		} else {
			gathered = append(gathered, current)
		}
	}
	return slices.Replace(turns, start, end, gathered...)
}

// postpone moves a single turn back to its thread's next one.
func postpone(turns []turn, start, end int) []turn {
	next := nextTurn(turns, start)
	if end-start > 1 || next < 0 {
		return nil
	}
	turns[next] = joined(turns[start], turns[next])
	return slices.Delete(turns, start, end)
}

func nextTurn(turns []turn, index int) int {
	for next := index + 1; next < len(turns); next++ {
		if turns[next].thread == turns[index].thread {
			return next
		}
	}
	return -1
}

func joined(first, second turn) turn {
	first.steps += min(second.steps, untilBlocked-first.steps)
	first.spins += second.spins
	first.delays += second.delays
	first.choices = slices.Concat(first.choices, second.choices)
	return first
}

// A sparse strategy preempts at a few random steps, and picks at random
// wherever a switch is free.
type sparse struct {
	random    *rand.Rand
	preemptAt []int
	// delayAt, if not 0, is the step at which it delays, or after which it first can.
	delayAt int
}

func (s *shrinker) newSparse() *sparse {
	count := min(s.best.Schedule.Preemptions(), 4)
	if count > 0 && s.random.IntN(4) > 0 {
		count = max(count-1-s.random.IntN(4)/3, 0)
	}
	strategy := &sparse{random: s.random}
	for range count {
		strategy.preemptAt = append(strategy.preemptAt, s.random.IntN(len(s.best.Schedule)+4))
	}
	if s.best.Schedule.Delay() > 0 && s.random.IntN(4) > 0 {
		strategy.delayAt = 1 + s.random.IntN(len(s.best.Schedule))
	}
	return strategy
}

func (s *sparse) Pick(state *search.State) search.ThreadID {
	if state.CanDelay && s.delayAt != 0 && state.Step >= s.delayAt {
		s.delayAt = 0
		return search.Delay
	}
	if len(state.Enabled) == 1 || state.LastEnabled && !state.Spinning && !slices.Contains(s.preemptAt, state.Step) {
		return state.Unpreempted()
	}
	for {
		if thread := state.Enabled[s.random.IntN(len(state.Enabled))]; thread != state.Last.Thread {
			return thread
		}
	}
}

func (s *sparse) Choose(_ *search.State, n int) int { return s.random.IntN(n) }
