package strategy_test

import (
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// A benchmark is a program of SCTBench (Thomson, Donaldson and Betts, PPoPP
// 2014), written from its description. With fixed set it is the correct twin.
type benchmark struct {
	name    string
	program func(env *seamrun.Env, fixed bool)
	// mean is the most schedules that the portfolio may need on average.
	mean int
}

var benchmarks = []benchmark{
	{"deadlock01", deadlock, 200},
	{"bluetooth", bluetooth, 200},
	{"wronglock", wrongLock, 200},
	{"twostage", twoStage(1), 200},
	{"twostage_100", twoStage(99), 2000},
	{"reorder_3", reorder(2), 200},
	{"reorder_10", reorder(9), 200},
}

// together runs copies of many and then one, each on its own thread, and joins them.
func together(copies int, many, one func()) {
	var group sync.WaitGroup
	for range copies {
		group.Go(many)
	}
	group.Go(one)
	group.Wait()
}

func require(env *seamrun.Env, holds bool) {
	if !holds {
		env.Failf("assertion", "benchmark", "the benchmark's assertion failed")
	}
}

func deadlock(_ *seamrun.Env, fixed bool) {
	var a, b sync.Mutex
	both := func(first, second *sync.Mutex) func() {
		return func() {
			first.Lock()
			defer first.Unlock()
			second.Lock()
			defer second.Unlock()
		}
	}
	if fixed {
		together(1, both(&a, &b), both(&a, &b))
	} else {
		together(1, both(&a, &b), both(&b, &a))
	}
}

func bluetooth(env *seamrun.Env, fixed bool) {
	var stopping, drained, stopped atomic.Bool
	var pending atomic.Int32
	pending.Store(1)
	leave := func() {
		if pending.Add(-1) == 0 {
			drained.Store(true)
		}
	}
	together(1, func() {
		if fixed {
			pending.Add(1)
		}
		if stopping.Load() {
			if fixed {
				leave()
			}
			return
		}
		if !fixed {
			pending.Add(1)
		}
		require(env, !stopped.Load())
		leave()
	}, func() {
		stopping.Store(true)
		leave()
		if drained.Load() {
			stopped.Store(true)
		}
	})
}

func wrongLock(env *seamrun.Env, fixed bool) {
	var right, wrong sync.Mutex
	var counter atomic.Int32
	others := &wrong
	if fixed {
		others = &right
	}
	together(7, func() {
		others.Lock()
		counter.Store(counter.Load() + 1)
		others.Unlock()
	}, func() {
		right.Lock()
		before := counter.Load()
		counter.Store(counter.Load() + 1)
		require(env, counter.Load() == before+1)
		right.Unlock()
	})
}

func twoStage(writers int) func(*seamrun.Env, bool) {
	return func(env *seamrun.Env, fixed bool) {
		var lockA, lockB sync.Mutex
		var a, b atomic.Int32
		together(writers, func() {
			lockA.Lock()
			a.Store(1)
			if fixed {
				defer lockA.Unlock()
			} else {
				lockA.Unlock()
			}
			lockB.Lock()
			b.Store(a.Load() + 1)
			lockB.Unlock()
		}, func() {
			lockA.Lock()
			first := a.Load()
			lockA.Unlock()
			if first == 0 {
				return
			}
			lockB.Lock()
			second := b.Load()
			lockB.Unlock()
			require(env, second == first+1)
		})
	}
}

func reorder(setters int) func(*seamrun.Env, bool) {
	return func(env *seamrun.Env, fixed bool) {
		var lock sync.Mutex
		var a, b atomic.Int32
		guarded := func(body func()) func() {
			return func() {
				if fixed {
					lock.Lock()
					defer lock.Unlock()
				}
				body()
			}
		}
		together(setters, guarded(func() {
			a.Store(1)
			b.Store(-1)
		}), guarded(func() {
			require(env, a.Load() == 0 && b.Load() == 0 || a.Load() == 1 && b.Load() == -1)
		}))
	}
}
