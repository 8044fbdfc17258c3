// Package sctbench has programs after SCTBench, in plain Go, each with a correct twin.
package sctbench

import (
	"sync"
	"sync/atomic"
	"testing"
)

func TestDeadlock01(t *testing.T)      { deadlock(false) } // want unplaced violated: deadlock
func TestDeadlock01Twin(t *testing.T)  { deadlock(true) }
func TestBluetooth(t *testing.T)       { bluetooth(t, false) } // want unplaced violated: works on a stopped device
func TestBluetoothTwin(t *testing.T)   { bluetooth(t, true) }
func TestWrongLock(t *testing.T)       { wrongLock(t, false) } // want unplaced violated: the counter moved
func TestWrongLockTwin(t *testing.T)   { wrongLock(t, true) }
func TestTwoStage(t *testing.T)        { twoStage(t, 1, false) } // want unplaced violated: a without b
func TestTwoStageTwin(t *testing.T)    { twoStage(t, 1, true) }
func TestTwoStage100(t *testing.T)     { twoStage(t, 99, false) } // want unplaced violated: a without b
func TestTwoStage100Twin(t *testing.T) { twoStage(t, 99, true) }
func TestReorder3(t *testing.T)        { reorder(t, 2, false) } // want unplaced violated: half of an update
func TestReorder3Twin(t *testing.T)    { reorder(t, 2, true) }
func TestReorder10(t *testing.T)       { reorder(t, 9, false) } // want unplaced violated: half of an update
func TestReorder10Twin(t *testing.T)   { reorder(t, 9, true) }

// together runs some copies of one function, and then another, each on a goroutine.
func together(copies int, many, one func()) {
	var group sync.WaitGroup
	for range copies {
		group.Go(many)
	}
	group.Go(one)
	group.Wait()
}

func deadlock(fixed bool) {
	var a, b sync.Mutex
	both := func(outer, inner *sync.Mutex) func() {
		return func() {
			outer.Lock()
			defer outer.Unlock()
			inner.Lock()
			defer inner.Unlock()
		}
	}
	if fixed {
		together(1, both(&a, &b), both(&a, &b))
	} else {
		together(1, both(&a, &b), both(&b, &a))
	}
}

func bluetooth(t *testing.T, fixed bool) {
	var stopping, idle, stopped atomic.Bool
	var pending atomic.Int32
	pending.Store(1)
	leave := func() {
		if pending.Add(-1) == 0 {
			idle.Store(true)
		}
	}
	together(1, func() {
		if stopping.Load() {
			return
		}
		pending.Add(1)
		defer leave()
		if fixed && stopping.Load() {
			return
		}
		if stopped.Load() {
			t.Error("works on a stopped device")
		}
	}, func() {
		stopping.Store(true)
		if leave(); idle.Load() {
			stopped.Store(true)
		}
	})
}

func wrongLock(t *testing.T, fixed bool) {
	var counter atomic.Int32
	mine, theirs := new(sync.Mutex), new(sync.Mutex)
	if fixed {
		theirs = mine
	}
	together(7, func() {
		theirs.Lock()
		defer theirs.Unlock()
		counter.Add(1)
	}, func() {
		mine.Lock()
		defer mine.Unlock()
		if before := counter.Load(); counter.Add(1) != before+1 {
			t.Error("the counter moved")
		}
	})
}

func twoStage(t *testing.T, writers int, fixed bool) {
	var first, second sync.Mutex
	var a, b int
	together(writers, func() {
		first.Lock()
		if a = 1; fixed {
			defer first.Unlock()
		} else {
			first.Unlock()
		}
		second.Lock()
		defer second.Unlock()
		b = 2
	}, func() {
		first.Lock()
		seen := a
		first.Unlock()
		second.Lock()
		defer second.Unlock()
		if seen == 1 && b != 2 {
			t.Error("a without b")
		}
	})
}

func reorder(t *testing.T, setters int, fixed bool) {
	var a, b atomic.Int32
	var lock sync.Mutex
	guard := func(body func()) func() {
		return func() {
			if fixed {
				lock.Lock()
				defer lock.Unlock()
			}
			body()
		}
	}
	together(setters, guard(func() {
		a.Store(1)
		b.Store(-1)
	}), guard(func() {
		if !(a.Load() == 0 && b.Load() == 0 || a.Load() == 1 && b.Load() == -1) {
			t.Error("half of an update")
		}
	}))
}
