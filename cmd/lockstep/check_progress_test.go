package main

import (
	"testing"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/seamrun"
)

func TestProgressFollowsTheEarliestLongCase(t *testing.T) {
	var progress checkProgress
	expect := func(want string) {
		t.Helper()
		if got := progress.nextLine(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	quarter := seamrun.Milestone{Activity: "running tasks", Done: 64, Total: 256}
	for _, number := range []int{3, 2, 4} {
		progress.setPosition(check.Position{Case: number, Schedule: 1, Milestone: quarter})
	}
	expect("case 2, schedule 1: running tasks, 25%")
	progress.setPosition(check.Position{Case: 4, Milestone: quarter})
	expect("case 4, real goroutines: running tasks, 25%")
	progress.setCounts(4, 8)
	expect("4 cases, 8 schedules")
}
