package shrink

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// A turn is a stretch of one thread. A list of turns is a loose schedule: it
// fits any program, so it survives edits to itself and to the input.
type turn struct {
	thread search.ThreadID
	// steps is untilBlocked for a turn that its thread gave up itself.
	steps int
	// spins is how often the thread yielded and was picked again.
	spins   int
	choices []int
	// delays come before its first step.
	delays int
}

const untilBlocked = math.MaxInt32

func turnsOf(schedule search.Schedule) []turn {
	var turns []turn
	delays := 0
	for _, step := range schedule {
		if step.Kind == opcode.Delay {
			delays++
			continue
		}
		switches := len(turns) > 0 && turns[len(turns)-1].thread != step.Thread
		if switches && !step.Preemption {
			turns[len(turns)-1].steps = untilBlocked
		}
		if len(turns) == 0 || switches || delays > 0 {
			turns, delays = append(turns, turn{thread: step.Thread, delays: delays}), 0
		}
		last := &turns[len(turns)-1]
		if step.Kind == opcode.Choose {
			last.choices = append(last.choices, int(step.Value))
			continue
		}
		if step.Kind == opcode.Yield && last.steps > 0 {
			last.spins++
		}
		last.steps++
	}
	if len(turns) > 0 {
		turns[len(turns)-1].steps = untilBlocked
	}
	return turns
}

// A follower is the strategy that takes turns as far as they apply, and then
// goes on without preemptions.
type follower struct {
	turns                         []turn
	steps, spins, choices, delays int // used of turns[0]
}

func follow(turns []turn) *follower { return &follower{turns: turns} }

func (f *follower) Pick(state *search.State) search.ThreadID {
	for len(f.turns) > 0 {
		current := &f.turns[0]
		if f.delays < current.delays && state.CanDelay {
			f.delays++
			return search.Delay
		}
		f.delays = current.delays
		if f.steps > 0 && state.Spinning {
			f.spins++
		}
		if f.steps < current.steps && f.spins <= current.spins && slices.Contains(state.Enabled, current.thread) {
			f.steps++
			return current.thread
		}
		*f = follower{turns: f.turns[1:]}
	}
	return state.Unpreempted()
}

func (f *follower) Choose(state *search.State, n int) int {
	// While only one thread can run at a time, a turn can begin without a Pick.
	if len(f.turns) > 1 && f.turns[0].thread != state.Last.Thread && f.turns[1].thread == state.Last.Thread {
		*f = follower{turns: f.turns[1:]}
	}
	if len(f.turns) == 0 || f.choices >= len(f.turns[0].choices) {
		return 0
	}
	f.choices++
	return f.turns[0].choices[f.choices-1] % n
}

// jitter moves a preemption or two, since a smaller input shifts the places
// where they are needed.
func jitter(turns []turn, random *rand.Rand) []turn {
	turns = slices.Clone(turns)
	for range 1 + random.IntN(2) {
		start := random.IntN(len(turns))
		for offset := range turns {
			if edited := &turns[(start+offset)%len(turns)]; edited.steps != untilBlocked {
				edited.steps = 1 + random.IntN(edited.steps+4)
				break
			}
		}
	}
	if random.IntN(2) == 0 {
		dropped := random.IntN(len(turns))
		turns = slices.Delete(turns, dropped, min(dropped+1+random.IntN(2), len(turns)))
	}
	return turns
}

// Nearby returns so many strategies that take a schedule's turns in the same order, each for
// one run. All but the first move its preemptions a little, as an edit of the program would.
func Nearby(schedule search.Schedule, seed uint64, count int) []search.Strategy {
	turns, random := turnsOf(schedule), rand.New(rand.NewPCG(seed, 0))
	const longest = 10_000 // each strategy has a copy
	if len(turns) == 0 || len(turns) > longest {
		return nil
	}
	strategies := []search.Strategy{follow(turns)}
	for len(strategies) < count {
		strategies = append(strategies, follow(jitter(turns, random)))
	}
	return strategies
}
