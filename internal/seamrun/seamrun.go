// Package seamrun is the executor for programs written on the seam. It runs their threads one step
// at a time, announces each step to a search.Strategy, and obeys its choices.
package seamrun

import (
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/search"
)

// An Input is one that runs on the seam. It may also have Configure(*Config), and
// Remembering() func(*Env), which returns a Run for one schedule after another. That may keep
// whatever no schedule can change, such as the model's predictions, but must take the same steps each time.
type Input interface {
	search.Input
	// Run runs the subject beside its model. It is deterministic, leaves the
	// input unchanged, and may be called from several goroutines at once.
	Run(env *Env)
}

// Config sets the rules of one run. The zero value suits a program whose
// threads all end.
type Config struct {
	// Finite says that the program calls Env.Observe or Env.Progress as it works,
	// and only finitely often, so a fair phase without either is a livelock.
	Finite bool
	// MaxDelay is how long, in all, a schedule may hold runnable threads up so that a timer fires first.
	// At 0, time passes only when no thread can do anything but spin.
	MaxDelay time.Duration
	// Parks says that a thread which has to wait spins only a few times, so spinning on and on is a violation.
	Parks bool
	// Trace records Result.Trace, and where each thread waits. It is slow.
	Trace bool
	// Channels switches threads by channels instead of coroutines. The race
	// detector needs that, so it is always on under -race.
	Channels bool
	// UnfairSteps is how many steps without progress the strategy may take before
	// the explorer schedules fairly instead. The default is 20,000.
	UnfairSteps int
	// FairSteps is how many more there must be before it may declare a livelock.
	// The default is 200,000.
	FairSteps int
	// MaxSteps makes a run inconclusive. The default is 5 million, or 500 million if Finite.
	MaxSteps int
	// MaxRecorded, if not 0, is the most decisions that Result.Schedule keeps. The
	// strategy still makes the rest, and Result.Unrecorded counts them.
	MaxRecorded int
	// StuckAfter is how long, in real time, one step may take. The default is 20 s.
	StuckAfter time.Duration
	// ObserverSource ends the path of a file from which the program calls its oracles. What they
	// say then belongs at the line that caused the event, not at their own.
	ObserverSource string
	// Proxy says that the run only questions another process. Its own places and threads
	// would tell the user nothing, so the trace has no frames, and leaves no thread running.
	Proxy bool

	// stop, once closed, ends the run as Stopped.
	stop <-chan struct{}
}

// FewSpins is the most turns of a spin loop that a program may take before it parks, under Config.Parks.
const FewSpins = 8

// ConfigFor returns the rules under which input runs.
func ConfigFor(input Input) Config {
	config := Config{Finite: true}
	if custom, ok := input.(interface{ Configure(*Config) }); ok {
		custom.Configure(&config)
	}
	return config
}

func (c Config) withDefaults() Config {
	c.Channels = c.Channels || hook.RaceEnabled
	if c.UnfairSteps <= 0 {
		c.UnfairSteps = 20_000
	}
	if c.FairSteps <= 0 {
		c.FairSteps = 200_000
	}
	if c.MaxSteps <= 0 {
		c.MaxSteps = 5_000_000
		if c.Finite {
			c.MaxSteps = 500_000_000
		}
	}
	if c.StuckAfter <= 0 {
		c.StuckAfter = 20 * time.Second
	}
	return c
}
