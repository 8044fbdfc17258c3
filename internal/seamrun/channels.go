package seamrun

import (
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/search"
)

// The channel back end. One goroutine owns the explorer's and the oracles' state
// and serves every request. The race detector sees an edge from each thread to
// that goroutine and none back, so threads are ordered only by the program's own
// synchronization.

// startGoroutine is called by the parent, so that the race detector sees the
// edge of a go statement.
//
//go:norace
func (t *thread) startGoroutine() {
	t.wake = make(chan struct{}, 1)
	go func() {
		t.sleep()
		t.main((*thread).post)
	}()
}

//go:norace
func (t *thread) post() {
	inbox := t.run.inbox
	hook.Release(unsafe.Pointer(&t.run.inbox))
	hook.HideSynchronization()
	inbox <- t
	hook.ShowSynchronization()
}

//go:norace
func (t *thread) sleep() {
	hook.HideSynchronization()
	<-t.wake
	hook.ShowSynchronization()
}

// Under the detector, these are about what a run's goroutines and a report cost, in steps.
const overheadUnderDetector, overheadOfReport = 600, 4000

// driveChannels serves threads until the run has ended and all have unwound.
func (r *run) driveChannels() {
	if hook.RaceEnabled {
		r.result.Overhead = overheadUnderDetector
	}
	for {
		t := r.next
		if t == nil {
			t = r.nextToUnwind()
			if t == nil {
				break
			}
		}
		hook.HideSynchronization()
		t.wake <- struct{}{}
		<-r.inbox
		hook.ShowSynchronization()
		hook.Acquire(unsafe.Pointer(&r.inbox))
		if hook.Races() != r.racesBefore {
			r.result.Overhead = overheadOfReport
			r.fail(search.DataRace(r.state.Label(t.id) + " took part in a data race" + search.RaceReportNote))
		}
		r.next = r.serve(t)
	}
	r.finished <- struct{}{}
}
