package check_test

import (
	"context"
	"testing"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/hook"
	"github.com/lockstep/lockstep/internal/explorer/search"
)

func TestAReplayThatCouldNotSeeTheFailureDoesNotPass(t *testing.T) {
	var runner explorer.Runner
	defer runner.Close()
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	saved := &casefile.Case{Mode: casefile.Sampled, Failure: search.Failure{Input: &toy{}}}
	if got := check.Replay(interrupted, &runner, saved); got.Verdict != explorer.Inconclusive {
		t.Errorf("interrupted: got %s: %s", got.Verdict, got.Detail)
	}
	saved.Violation = explorer.Violation{Invariant: "race", Cause: "data race"}
	if hook.RaceEnabled {
		saved.Violation = explorer.Violation{Invariant: "live", Cause: "lost wake-up"}
	}
	for _, saved.Mode = range []casefile.Mode{casefile.Exact, casefile.Sampled} {
		for _, got := range []check.Replayed{check.Replay(t.Context(), &runner, saved), check.Search(t.Context(), &runner, saved)} {
			if got.Verdict != explorer.Inconclusive {
				t.Errorf("%s in mode %q: got %s: %s", saved.Violation, saved.Mode, got.Verdict, got.Detail)
			}
		}
	}
}
