package explorer_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
)

// scripted runs one program after another, one for each run.
type scripted struct {
	programs []func(*explorer.Env)
	config   explorer.Config
}

func (s *scripted) Validate() error                   { return nil }
func (s *scripted) Operations() int                   { return 0 }
func (s *scripted) String() string                    { return "scripted" }
func (s *scripted) Configure(config *explorer.Config) { *config = s.config }

func (s *scripted) Run(env *explorer.Env) {
	program := s.programs[0]
	s.programs = s.programs[1:]
	env.Progress() // which orders the line above before the next run
	program(env)
}

func TestRepeatGoesOnAfterEveryKindOfEnd(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, runner *explorer.Runner, config explorer.Config) {
		release := make(chan struct{})
		defer close(release)
		config.StuckAfter = 300 * time.Millisecond
		hold := func(*explorer.Env) {}
		input := &scripted{config: config, programs: []func(*explorer.Env){hold, leaveThread, hold, func(*explorer.Env) { <-release }}}
		var got []string
		runner.Repeat(input, starver{}, func(result *explorer.Result) explorer.Strategy {
			if got = append(got, outcome(*result)); result.Verdict == explorer.Inconclusive {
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
	var runner explorer.Runner
	defer runner.Close()
	choices := func(count int) int {
		return cap(runner.Run(explorer.Config{}, starver{}, func(env *explorer.Env) {
			for range count {
				env.Choose(2)
			}
		}).Schedule)
	}
	if huge, next := choices(300_000), choices(1); next > huge/100 {
		t.Errorf("the schedule kept room for %d steps of %d", next, huge)
	}
}
