package execute

import (
	"slices"

	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/splitmix"
)

// In every choice, 0 is the plainest answer, which the shrinker prefers.

// chooseSetup makes the choices that hold for the whole run.
func (r *run) chooseSetup(input *testjob.Input) {
	const seeds = 1 << 30
	r.setup.Tests = input.Tests()
	if input.Steps != "" { // an exhaustive search could not try every seed
		r.setup.LibrarySteps = true
		return
	}
	r.setup.Seed = uint64(r.ask(seeds))
	r.setup.LibrarySteps = r.ask(2) == 1
	if input.Together == "" {
		return
	}
	// Most bugs need only two tests, but more at once try more pairs.
	const sizes = 5
	tests := r.setup.Tests
	count := min(len(tests), []int{2, 2, 3, 4, 12}[r.ask(sizes)])
	for i := 0; i < count && i < len(tests)-1 && count < len(tests); i++ {
		picked := i + r.ask(len(tests)-i)
		tests[i], tests[picked] = tests[picked], tests[i]
	}
	r.setup.Tests, r.chose = slices.Sorted(slices.Values(tests[:count])), true
}

// ask always goes to the strategy.
func (r *run) ask(n int) int {
	if r.ended {
		return 0
	}
	choice := r.strategy.Choose(&r.state, n)
	if choice < 0 {
		r.end(search.Stopped)
		return 0
	}
	r.record(search.Step{Thread: r.state.Last.Thread, Kind: opcode.Choose, Value: int32(choice)})
	return choice
}

// choose is for the program, and goes to the strategy only in a window.
func (r *run) choose(n int) int {
	if r.threads[r.state.Last.Thread].muted {
		return r.fairChoice(n)
	}
	r.chose = true
	r.choices++
	// One thread alone may choose without end, and no pick would close the window.
	if r.window == 0 || r.choices > firstWindow {
		return r.fairChoice(n)
	}
	choice := r.ask(n)
	r.ordering += splitmix.Mix(uint64(r.state.Last.Site)<<16 + uint64(choice) + 1)
	return choice
}

// split says how many of so many bytes a read returns.
func (r *run) split(count int) int {
	const ways, few = 8, 8
	returned := count
	switch r.choose(ways) {
	case 3:
		returned = 1
	case 4:
		returned = count / 2
	case 5:
		returned = count - 1
	case 6:
		returned = 1 + r.fairChoice(min(count-1, few))
	case 7:
		returned = 1 + r.fairChoice(count-1)
	}
	r.tracer.split(r, returned, count)
	return returned
}
