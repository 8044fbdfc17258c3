package seamrun_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
)

// scripted runs one program after another, one for each run.
type scripted struct {
	programs []func(*seamrun.Env)
	config   seamrun.Config
}

func (s *scripted) Validate() error                  { return nil }
func (s *scripted) Operations() int                  { return 0 }
func (s *scripted) String() string                   { return "scripted" }
func (s *scripted) Configure(config *seamrun.Config) { *config = s.config }

func (s *scripted) Run(env *seamrun.Env) {
	program := s.programs[0]
	s.programs = s.programs[1:]
	env.Progress() // which orders the line above before the next run
	program(env)
}

func TestRepeatGoesOnAfterEveryKindOfEnd(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, _ *seamrun.Runner, config seamrun.Config) {
		release := make(chan struct{})
		defer close(release)
		config.StuckAfter = 300 * time.Millisecond
		hold := func(*seamrun.Env) {}
		input := &scripted{config: config, programs: []func(*seamrun.Env){hold, leaveThread, hold, func(*seamrun.Env) { <-release }}}
		var got []string
		executor := &seamrun.Executor{}
		defer executor.Close()
		executor.Repeat(t.Context(), input, starver{}, func(result *search.Result) search.Strategy {
			if got = append(got, outcome(*result)); result.Verdict == search.Inconclusive {
				return nil
			}
			return starver{}
		})
		if want := []string{"held", "quiet: thread left", "held", "inconclusive"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestAHugeRunLeavesNoHugeBuffers(t *testing.T) {
	var runner seamrun.Runner
	defer runner.Close()
	choices := func(count int) int {
		return cap(runner.Run(seamrun.Config{}, starver{}, func(env *seamrun.Env) {
			for range count {
				env.Choose(2)
			}
		}).Schedule)
	}
	if huge, next := choices(300_000), choices(1); next > huge/100 {
		t.Errorf("the schedule kept room for %d steps of %d", next, huge)
	}
}
