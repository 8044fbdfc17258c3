package linear

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/history"
)

// repeats is how often a scenario runs on real goroutines.
const repeats = 200

// A stress runs scenarios under Go's own scheduler.
type stress[T any] struct {
	spec *Spec[T]
	// patience is how long one run may take before it counts as a hang.
	patience time.Duration
	// failures are kept, since rapid runs a failing scenario again, and the same schedule may never come back.
	failures map[string]error
	// hang is the failure of a run that has left goroutines behind. Nothing is run beside those.
	hang error
}

func newStress[T any](spec *Spec[T]) *stress[T] {
	return &stress[T]{spec: spec, patience: 10 * time.Second, failures: map[string]error{}}
}

func (s *stress[T]) run(drawn scenario[T]) error {
	drawn = s.spec.withoutEndlessWaits(drawn)
	key := drawn.GoString()
	for repeat := 0; repeat < repeats && s.failures[key] == nil && s.hang == nil; repeat++ {
		if err := s.runOnce(drawn); err != nil {
			s.failures[key] = err
		}
	}
	return s.failures[key]
}

// A realRun is one run of a scenario.
type realRun[T any] struct {
	object T
	clock  atomic.Int64
	// logs has a log for each goroutine, so that calls share no lock.
	logs []realLog[T]
	// panics gets one from each goroutine at most.
	panics chan error
}

type realLog[T any] struct {
	sync.Mutex // a run that hangs is read while its goroutines live
	outcomes   []outcome[T]
}

func (s *stress[T]) runOnce(drawn scenario[T]) (err error) {
	goroutines := 1 + len(drawn.scripts)
	r := &realRun[T]{object: s.spec.New(), logs: make([]realLog[T], goroutines), panics: make(chan error, goroutines)}
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.playAll(drawn)
	}()
	select {
	case <-done:
	case <-time.After(s.patience):
		err = fmt.Errorf("the scenario has not ended after %v. %s", s.patience, history.WaitingHint)
		s.hang = err
	}
	switch {
	case len(r.panics) > 0: // it may be why the others wait
		err = <-r.panics
	case err == nil:
		err = s.spec.judge(r.outcomes())
		s.spec.Close(r.object)
	}
	if err != nil {
		return errors.Join(err, errors.New(r.history().Table()))
	}
	return nil
}

func (r *realRun[T]) playAll(drawn scenario[T]) {
	r.play(0, drawn.setUp)
	var group sync.WaitGroup
	var ready atomic.Int64
	for i, script := range drawn.scripts {
		group.Go(func() {
			ready.Add(1)
			spinUntil(func() bool { return ready.Load() == int64(len(drawn.scripts)) })
			r.play(i+1, script)
		})
	}
	group.Wait()
	r.play(0, drawn.final)
}

// spinUntil makes goroutines begin together. Waking one takes longer than a script does.
func spinUntil(condition func() bool) {
	const spinsPerYield = 20_000
	for spins := 1; !condition(); spins++ {
		if spins%spinsPerYield == 0 {
			runtime.Gosched()
		}
	}
}

func (r *realRun[T]) play(goroutine int, script []*call[T]) {
	const longestPause = 64 // in loads; it shifts the scripts against each other
	defer func() {
		if value := recover(); value != nil {
			r.panics <- fmt.Errorf("%s panicked: %v\n%s", history.Label(goroutine), value, debug.Stack())
		}
	}()
	log := &r.logs[goroutine]
	for _, each := range script {
		if len(r.panics) > 0 {
			return
		}
		for range rand.IntN(longestPause) {
			r.clock.Load()
		}
		log.Lock()
		log.outcomes = append(log.outcomes, outcome[T]{call: each, goroutine: goroutine, began: r.clock.Add(1)})
		log.Unlock()
		result := each.apply(r.object)
		ended := r.clock.Add(1)
		log.Lock()
		last := &log.outcomes[len(log.outcomes)-1]
		last.ended, last.result = ended, result
		log.Unlock()
	}
}

func (r *realRun[T]) outcomes() []outcome[T] {
	var outcomes []outcome[T]
	for i := range r.logs {
		log := &r.logs[i]
		log.Lock()
		outcomes = slices.Concat(outcomes, log.outcomes)
		log.Unlock()
	}
	return outcomes
}

func (r *realRun[T]) history() history.History {
	var calls history.History
	for _, each := range r.outcomes() {
		shown := history.Call{Goroutine: each.goroutine, Text: each.text, Began: each.began, Ended: each.ended}
		if each.ended != 0 {
			shown.Result = show(each.result)
		}
		calls = append(calls, shown)
	}
	return calls
}
