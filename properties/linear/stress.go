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
	// hasHung says that a run has left goroutines behind. Nothing is run beside those.
	hasHung bool
}

func newStress[T any](spec *Spec[T]) *stress[T] {
	return &stress[T]{spec: spec, patience: 10 * time.Second, failures: map[string]error{}}
}

// run also returns what it has run of the scenario.
func (s *stress[T]) run(drawn scenario[T]) (scenario[T], error) {
	key := drawn.GoString()
	if s.failures[key] != nil || s.hasHung {
		return drawn, s.failures[key]
	}
	repaired := make(chan scenario[T], 1)
	err := s.patiently(func() error {
		repaired <- s.spec.withoutEndlessWaits(drawn)
		return nil
	})
	ran := drawn
	if err == nil {
		ran = <-repaired
	}
	for repeat := 0; repeat < repeats && err == nil; repeat++ {
		err = s.runOnce(ran)
	}
	s.failures[key] = err
	return ran, err
}

// patiently runs what calls the user's code on a goroutine of its own, and gives up on it if it takes too long.
func (s *stress[T]) patiently(work func() error) error {
	result := make(chan error, 1)
	go func() {
		var err error
		defer func() { result <- err }()
		catch("the check", func() { err = work() }, func(abrupt error) { err = abrupt })
	}()
	select {
	case err := <-result:
		return err
	case <-time.After(s.patience):
		s.hasHung = true
		return fmt.Errorf("the scenario has not ended after %v. %s", s.patience, history.WaitingHint)
	}
}

// catch reports it if work does not return.
func catch(who string, work func(), report func(error)) {
	returned := false
	defer func() {
		if value := recover(); value != nil {
			report(fmt.Errorf("%s panicked: %v\n%s", who, value, debug.Stack()))
		} else if !returned {
			report(fmt.Errorf("%s exited, as with t.Fatal or runtime.Goexit", who))
		}
	}()
	work()
	returned = true
}

// A realRun is one run of a scenario.
type realRun[T any] struct {
	object T
	clock  atomic.Int64
	// logs has a log for each goroutine, so that calls share no lock.
	logs []realLog[T]
	// abrupt gets the panic or the exit of each goroutine that has one.
	abrupt chan error
}

type realLog[T any] struct {
	sync.Mutex // a run that hangs is read while its goroutines live
	outcomes   []outcome[T]
}

func (s *stress[T]) runOnce(drawn scenario[T]) error {
	goroutines := 1 + len(drawn.scripts)
	r := &realRun[T]{logs: make([]realLog[T], goroutines), abrupt: make(chan error, goroutines)}
	err := s.patiently(func() error {
		r.object = s.spec.New()
		r.playAll(drawn)
		if len(r.abrupt) > 0 {
			return nil
		}
		defer s.spec.Close(r.object)
		return s.spec.judge(r.outcomes())
	})
	if len(r.abrupt) > 0 { // it may be why the others wait
		err = <-r.abrupt
	}
	if err != nil && len(r.outcomes()) > 0 {
		return errors.Join(err, errors.New(r.history().Table()))
	}
	return err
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
	catch("a call", func() { r.makeCalls(goroutine, script) }, func(err error) { r.abrupt <- err })
}

func (r *realRun[T]) makeCalls(goroutine int, script []*call[T]) {
	const longestPause = 64 // in loads; it shifts the scripts against each other
	log := &r.logs[goroutine]
	for _, each := range script {
		if len(r.abrupt) > 0 {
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
