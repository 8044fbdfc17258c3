// Package sim tests concurrent code that is written on the seam. It runs a test's
// body under many schedules, one thread at a time, and shrinks a failure to the
// smallest draws and fewest preemptions that still show it.
//
// A run fails when it calls [T.Fatalf], panics, deadlocks, spins for ever, leaves
// a thread blocked, or under -race has a data race.
//
// The body starts threads with seam.Go and synchronizes only through the seam.
// It is called many times, so it makes all its state afresh, and given the same
// draws and schedule it must do the same.
package sim

import (
	"context"
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/draws"
	"github.com/lockstep/lockstep/internal/seamrun"
)

// Config says how to search. The zero value samples 2,000 schedules.
type Config struct {
	// Schedules and Budget each end the search if positive: after so many runs, or
	// so much real time. If both are zero, sampling takes 2,000 schedules and an
	// exhaustive search at most a minute.
	Schedules int
	Budget    time.Duration
	// Seed decides what is sampled. If it is zero, each search has a fresh one.
	Seed uint64
	// Exhaustive tries every value of every draw, and for each, one schedule from
	// every class of equivalent ones. It assumes that there are no data races. If
	// the search ends before that is done, it is inconclusive.
	Exhaustive bool
	// Preemptions, if positive, makes an exhaustive search run every schedule with
	// at most that many preemptions instead.
	Preemptions int
	// MaxDelay, if positive, lets a sampled schedule hold runnable threads up while time passes, by at
	// most that much in all. A timeout can then race with work. Otherwise time passes only while
	// every thread is blocked or spinning.
	MaxDelay time.Duration
}

// A Verdict is the outcome of a search.
type Verdict string

// The verdicts. Only Held is a pass.
const (
	Held         Verdict = "held"
	Violated     Verdict = "violated"
	Inconclusive Verdict = "inconclusive"
)

// A Result is what [Run] found.
type Result struct {
	Verdict Verdict
	// Report says what was covered, or explains the failure, or gives the reason
	// why there is no verdict. It is for people, and its wording may change.
	Report string
}

// Run is [Check] without a test: it saves nothing, and returns what it found.
// It does not shrink a data race.
func Run(config Config, body func(*T)) Result {
	e := newExploration(context.Background(), "", config, body)
	defer e.driver.Close()
	outcome := e.search(config)
	if outcome.Failed != nil && !outcome.Failed.Violation.IsRace() {
		outcome.Failed = e.driver.Shrink(e.ctx, outcome.Failed, 0)
	}
	return e.result(outcome)
}

// T is a body's link to one run. Any of the run's threads may use it.
type T struct {
	env   *seamrun.Env
	draws draws.Drawer
}

// Draw returns a number from low to high, both included. Numbers shrink towards
// zero. A name may be drawn many times, as for the items of a list. All draws
// must come before the body starts a thread or calls seam.Choose.
func (t *T) Draw(name string, low, high int) int {
	switch {
	case low > high:
		t.giveUp("Draw(%q, %d, %d) has no number to give", name, low, high)
	case !t.env.Undecided():
		t.giveUp("Draw(%q) comes after seam.Go or seam.Choose; draw first", name)
	}
	value, err := t.draws.Draw(name, low, high)
	if err != nil {
		t.giveUp("%v", err)
	}
	return value
}

// Fatalf fails the run, and does not return. Shrinking keeps to failures from
// the same line.
func (t *T) Fatalf(format string, arguments ...any) {
	t.env.Failf("assertion", callerPlace(), format, arguments...)
}

// Logf adds a line to the explanation of a failure, among the steps of the
// calling thread. Other runs print nothing.
func (t *T) Logf(format string, arguments ...any) { t.env.Notef(format, arguments...) }

func (t *T) giveUp(format string, arguments ...any) {
	t.env.GiveUp(fmt.Sprintf(format, arguments...) + " (" + callerPlace() + ")")
}

func callerPlace() string {
	if frames := seamrun.Callers(); len(frames) > 0 {
		return frames[0].String()
	}
	return "the body"
}
