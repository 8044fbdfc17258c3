package sim

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/draws"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
)

// A target is a body, as a driver sees it.
type target struct {
	seamrun.Executor
	body     func(*T)
	maxDelay time.Duration
	// test, if not nil, is one whose own failure nobody would see, since it serves another process.
	test testing.TB
	// early is the last run that only recorded draws, if that already went wrong.
	early *search.Result
}

func newTarget(body func(*T)) *target {
	t := &target{body: body}
	t.Bind = func(input search.Input) seamrun.Input { return program{input.(*draws.Input), t} }
	return t
}

// A program is a body with its draws.
type program struct {
	*draws.Input
	target *target
}

// Configure says that a body need not report its progress.
func (p program) Configure(config *seamrun.Config) {
	config.Finite, config.MaxDelay = false, p.target.maxDelay
}

func (p program) Run(env *seamrun.Env) { p.target.body(&T{env: env, draws: p.Drawer()}) }

func (t *target) Unseen(violation search.Violation) string {
	if t.test != nil && t.test.Failed() {
		return failedDirectly
	}
	return t.Executor.Unseen(violation)
}

func (*target) NewInput() search.Input { return &draws.Input{} }

func (t *target) Generate(seed uint64) (search.Input, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	return t.record(func(_ string, low, high int) int { return draws.Between(random, low, high) }), nil
}

// record runs the body as far as its draws go, with source answering them.
func (t *target) record(source func(name string, low, high int) int) *draws.Input {
	recorder := &draws.Recorder{Source: source}
	result := t.Runner.Run(seamrun.Config{}, search.Halt{}, func(env *seamrun.Env) {
		t.body(&T{env: env, draws: recorder})
	})
	t.early = nil
	if result.Verdict == search.Violated || result.Verdict == search.Inconclusive {
		t.early = &result
	}
	return &recorder.Input
}

func (*target) Loosen(input search.Input) search.Input { return input.(*draws.Input).Loosened() }

// Tighten gives the numbers that the body got, not those that the shrinker wrote.
func (t *target) Tighten(input search.Input) search.Input {
	loose := input.(*draws.Input).Drawer()
	exact := t.record(func(name string, low, high int) int {
		value, _ := loose.Draw(name, low, high) // it refuses nothing
		return value
	})
	if t.early != nil && t.early.Verdict == search.Inconclusive {
		return nil
	}
	return exact
}
