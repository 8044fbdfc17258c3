package judge

import (
	"time"

	"github.com/lockstep/lockstep/runtime/engine"
)

// A clock measures how long kernels have held a run up, including the event in hand.
type clock struct {
	longestWait    time.Duration // for a kernel call to be retired, or a dummy to finish
	longestSilence time.Duration // without any event
	closingSilence time.Duration // the same, since the body returned

	lastEvent, lastProgress, lastFinish int64
	unfinished                          int
	closing                             bool
}

func (c *clock) advance(event *Event, kernelRunning bool) {
	if silence := time.Duration(event.Time - c.lastEvent); kernelRunning && silence > 0 {
		c.longestWait = max(c.longestWait, time.Duration(event.Time-c.lastProgress))
		c.longestSilence = max(c.longestSilence, silence)
		if c.closing {
			c.closingSilence = max(c.closingSilence, silence)
		}
	}
	c.lastEvent = event.Time
	switch event.Kind {
	case engine.Placed:
		if c.unfinished++; c.unfinished == 1 {
			c.lastProgress = event.Time // a body that takes its time is not a stall
		}
	case engine.Retired:
		c.lastProgress = event.Time
	case engine.Finished:
		if c.lastProgress, c.lastFinish = event.Time, event.Time; event.unit.outer == nil {
			c.unfinished--
		}
	case BodyReturned:
		c.closing = true
	default:
	}
}
