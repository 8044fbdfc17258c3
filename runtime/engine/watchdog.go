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
		w.watch(r, (stall-1)/looksPerStall+1)
		w.ended.Done()
	})
}

func (w *watchdog) watch(r *Run, interval time.Duration) {
	quietLooks, wasBusy := 0, false
	for !w.parker.ParkFor(interval, nil) {
		busy := r.unfinished.Load() > 0
		if quietLooks++; !w.quiet.Swap(true) || !busy || !wasBusy {
			quietLooks = 0
		}
		wasBusy = busy
		switch quietLooks {
		case looksPerStall:
			r.fail(errNoProgress)
		case 2 * looksPerStall:
			w.gaveUp.Store(true)
			r.parker.Unpark()
			return
		}
	}
}

// progress notes that something has completed.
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
