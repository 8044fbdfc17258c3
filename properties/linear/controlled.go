package linear

import (
	"slices"
	"sync"
)

// A controller is the testing.T of "lockstep test". It keeps the history, so that it can show that with any failure.
type controller interface {
	// LockstepMute keeps what a goroutine does, and what those do that it starts, out of the schedule and the trace.
	LockstepMute(muted bool)
	// LockstepCall unmutes the goroutine, and LockstepReturn mutes it again. Each returns the moment.
	LockstepCall(goroutine int, text string) int64
	LockstepReturn(result string) int64
	LockstepHistoryHolds()
}

// controlled runs a scenario once. Panics and hangs are for lockstep to see.
type controlled[T any] struct {
	controller
	spec *Spec[T]
}

// run also returns what it has run of the scenario.
func (c controlled[T]) run(drawn scenario[T]) (scenario[T], error) {
	c.LockstepMute(true)
	drawn = c.spec.withoutEndlessWaits(drawn)
	c.LockstepMute(false)
	object := c.spec.New()
	c.LockstepMute(true)
	parts := make([][]outcome[T], 1+len(drawn.scripts))
	parts[0] = c.play(object, 0, drawn.setUp)
	var group sync.WaitGroup
	for i, script := range drawn.scripts {
		group.Go(func() { parts[i+1] = c.play(object, i+1, script) })
	}
	group.Wait()
	parts = append(parts, c.play(object, 0, drawn.final))
	err := c.spec.judge(slices.Concat(parts...))
	c.LockstepMute(false)
	if err == nil {
		c.spec.Close(object)
		c.LockstepHistoryHolds()
	}
	return drawn, err
}

func (c controlled[T]) play(object T, goroutine int, script []*call[T]) []outcome[T] {
	outcomes := make([]outcome[T], len(script))
	for i, each := range script {
		began := c.LockstepCall(goroutine, each.text)
		result := each.apply(object)
		c.LockstepMute(true) // a result's String method may take a lock
		outcomes[i] = outcome[T]{each, goroutine, began, c.LockstepReturn(show(result)), result}
	}
	return outcomes
}
