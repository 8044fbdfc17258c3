package engine

import (
	"errors"
	"time"

	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// errNoProgress stands for a stall until the submitter, which owns the window, writes the report.
var errNoProgress = errors.New("no progress")

// looksPerStall is how often the watchdog looks in each Config.Stall, which bounds how late it reports.
const looksPerStall = 4

// A watchdog fails a run that makes no progress. It raises a flag that the next
// completion lowers, so schedulers read no clock and write nothing in between.
type watchdog struct {
	quiet  atomic.Bool
	gaveUp atomic.Bool  // on kernels that outlasted a second Config.Stall
	parker *seam.Parker // nil when turned off
	ended  sync.WaitGroup
}

func (w *watchdog) start(r *Run) {
	stall := r.engine.config.Stall
	if stall == 0 {
		return
	}
	w.parker = seam.NewParker("the run to end")
	w.ended.Add(1)
	seam.Go("watchdog", func() {
		w.watch(r, stall)
		w.ended.Done()
	})
}

// watch fails the run after Config.Stall without progress, and gives its kernels as long again to return.
// Nothing extends that second wait: the failure itself makes other kernels return.
func (w *watchdog) watch(r *Run, stall time.Duration) {
	if !w.awaitStall(r, (stall-1)/looksPerStall+1) {
		return
	}
	r.fail(errNoProgress)
	if !w.parker.ParkFor(stall, nil) {
		w.gaveUp.Store(true)
		r.parker.Unpark()
	}
}

// awaitStall reports false if the run ends first. It counts looks rather than
// reading the clock, so that a process that was suspended does not stall.
func (w *watchdog) awaitStall(r *Run, interval time.Duration) bool {
	quietLooks, wasBusy := 0, false
	for quietLooks < looksPerStall {
		if w.parker.ParkFor(interval, nil) {
			return false
		}
		busy := r.unfinished.Load() > 0
		quietLooks++
		if !w.quiet.Swap(true) || !busy || !wasBusy {
			quietLooks = 0
		}
		r.alert()
		wasBusy = busy
	}
	return true
}

// progress notes that a block has completed: its kernel has returned, or it is a
// dummy's. Work that is skipped because the run has failed is no progress.
func (w *watchdog) progress() {
	if w.quiet.Load() {
		w.quiet.Store(false)
	}
}

func (w *watchdog) stop() {
	if w.parker != nil {
		w.parker.Unpark()
		w.ended.Wait()
	}
}

// stallReport sorts the unfinished tasks by state. They keep it, since nothing finishes in a failed run.
func (r *Run) stallReport() *StallError {
	if r.stall != nil {
		return r.stall
	}
	r.stall = &StallError{After: r.engine.config.Stall}
	r.stall.Collecting = r.engine.profile != nil && r.engine.profile.collections().underWay()
	window := &r.engine.window
	for id := window.oldest; id < window.next; id++ {
		t := window.find(id)
		t.mutex.Lock()
		finished := t.finished
		t.mutex.Unlock()
		list := &r.stall.Ready
		switch {
		case finished:
			continue
		case t.started.Load():
			list = &r.stall.Running
		case t.waiting.Load() > 0:
			list = &r.stall.Waiting
		}
		*list = append(*list, TaskInfo{ID: id, Name: t.node.Name})
	}
	return r.stall
}
