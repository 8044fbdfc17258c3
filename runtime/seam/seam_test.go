package seam_test

import (
	"context"
	"reflect"
	stdatomic "sync/atomic"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

type expect func(holds bool, what string)

type integer[T any] interface {
	Load() T
	Store(T)
	Add(T) T
	Swap(T) T
	And(T) T
	Or(T) T
	CompareAndSwap(old, next T) bool
}

func exercise[T int32 | int64 | uint32 | uint64 | uintptr](x integer[T]) bool {
	x.Store(5)
	return x.Add(2) == 7 && x.Swap(12) == 7 && x.And(6) == 12 && x.Or(1) == 4 &&
		!x.CompareAndSwap(4, 9) && x.CompareAndSwap(5, 9) && x.Load() == 9
}

// contracts must hold alike on real goroutines and under every schedule.
var contracts = map[string]func(expect){
	"integers": func(expect expect) {
		expect(exercise(new(atomic.Int32)) && exercise(new(atomic.Int64)) && exercise(new(atomic.Uint32)) &&
			exercise(new(atomic.Uint64)) && exercise(new(atomic.Uintptr)), "arithmetic")
	},
	"other atomics": func(expect expect) {
		var flag atomic.Bool
		var pointer atomic.Pointer[int]
		var value atomic.Value
		one, two := new(int), new(int)
		flag.Store(true)
		pointer.Store(one)
		value.Store(1)
		expect(flag.Swap(false) && flag.CompareAndSwap(false, true) && flag.Load(), "Bool")
		expect(pointer.Swap(two) == one && !pointer.CompareAndSwap(one, nil) && pointer.Load() == two, "Pointer")
		expect(value.Swap(2) == 1 && value.CompareAndSwap(2, 3) && value.Load() == 3, "Value")
	},
	"a permit beats a timeout": func(expect expect) {
		parker := seam.NewParker("parker")
		for range 20 {
			parker.Unpark()
			expect(parker.ParkFor(0, nil), "the permit is taken")
		}
	},
	"stop after cancel": func(expect expect) {
		ctx, cancel := seam.WithCancel(context.Background())
		stop := seam.AfterCancel(ctx, func() {})
		cancel()
		expect(!stop(), "it is too late to stop")
	},
	"never cancelled": func(expect expect) {
		ctx, _ := seam.WithCancel(context.Background())
		seam.AfterCancel(ctx, func() { expect(false, "it never runs, and is no thread left") })
	},
	"mutex and once": func(expect expect) {
		var mutex sync.Mutex
		var once sync.Once
		var group sync.WaitGroup
		count, first := 0, 0
		for range 3 {
			group.Go(func() {
				once.Do(func() { seam.Yield(); first++ })
				expect(first == 1, "Do returns only after the one call")
				mutex.Lock()
				defer mutex.Unlock()
				seen := count
				expect(!mutex.TryLock(), "a held mutex cannot be taken")
				count = seen + 1
			})
		}
		group.Wait()
		expect(count == 3 && mutex.TryLock(), "no update is lost")
	},
	"a waiting writer blocks new readers": func(expect expect) {
		var lock sync.RWMutex
		var group sync.WaitGroup
		written := false
		lock.RLocker().Lock()
		expect(!lock.TryLock(), "a reader excludes writers")
		group.Go(func() { lock.Lock(); written = true; lock.Unlock() })
		for lock.TryRLock() {
			lock.RUnlock()
			seam.Sleep(time.Microsecond)
		}
		group.Go(func() { lock.RLock(); expect(written, "the writer goes first"); lock.RUnlock() })
		expect(!written, "the writer waits for the reader")
		lock.RLocker().Unlock()
		group.Wait()
	},
	"condition variable": func(expect expect) {
		cond := sync.NewCond(new(sync.Mutex))
		var group sync.WaitGroup
		tickets := 0
		for range 3 {
			group.Go(func() {
				cond.L.Lock()
				defer cond.L.Unlock()
				for tickets == 0 {
					cond.Wait()
				}
				tickets--
			})
		}
		for count, wake := range []func(){cond.Signal, cond.Broadcast} {
			cond.L.Lock()
			tickets += count + 1
			cond.L.Unlock()
			wake()
		}
		group.Wait()
		expect(tickets == 0, "every waiter takes a ticket")
	},
	"parker": func(expect expect) {
		parker := seam.NewParker("test")
		parker.Unpark()
		parker.Unpark()
		expect(parker.ParkFor(time.Hour, nil), "an early permit is kept")
		expect(!parker.ParkFor(time.Microsecond, nil), "permits do not add up")
		seam.Go("waker", parker.Unpark)
		parker.Park()
	},
	"cancellation": func(expect expect) {
		ctx, cancel := seam.WithCancel(context.Background())
		cancelled := seam.NewParker("cancelled")
		expect(seam.AfterCancel(ctx, func() { expect(false, "a stopped function never runs") })(), "stop prevents it")
		stop := seam.AfterCancel(ctx, cancelled.Unpark)
		expect(seam.Err(ctx) == nil, "not cancelled yet")
		seam.Go("canceller", cancel)
		cancelled.Park()
		expect(seam.Err(ctx) != nil && !stop(), "too late to stop")
	},
}

func TestContractsHoldBothWays(t *testing.T) {
	for name, contract := range contracts {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // simulations and real goroutines share the process
			program := func(env *seamrun.Env) {
				contract(func(holds bool, what string) {
					if !holds {
						env.Failf("contract", what, "")
					}
				})
			}
			results := []search.Result{seamrun.RunReal(t.Context(), 0, program)}
			var runner seamrun.Runner
			defer runner.Close()
			for seed := range uint64(100) {
				results = append(results, runner.Run(seamrun.Config{Channels: seed%2 == 0}, strategy.NewRandom(seed), program))
			}
			for run, result := range results {
				if result.Verdict != search.Held {
					t.Fatalf("run %d: %s %+v %s", run, result.Verdict, result.Violation, result.Reason)
				}
			}
		})
	}
}

func TestMisuseIsAPanicUnderTheExplorer(t *testing.T) {
	var runner seamrun.Runner
	defer runner.Close()
	for index, misuse := range []func(){new(sync.Mutex).Unlock, new(sync.RWMutex).RUnlock, new(sync.WaitGroup).Done} {
		if result := runner.Run(seamrun.Config{}, &search.Replay{}, func(*seamrun.Env) { misuse() }); result.Violation.Invariant != "panic" {
			t.Errorf("misuse %d: got %s %v", index, result.Verdict, result.Violation)
		}
	}
}

func TestAtomicsHaveTheStandardLayoutAndMethods(t *testing.T) {
	for ours, standard := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[atomic.Bool]():         reflect.TypeFor[stdatomic.Bool](),
		reflect.TypeFor[atomic.Int32]():        reflect.TypeFor[stdatomic.Int32](),
		reflect.TypeFor[atomic.Uint64]():       reflect.TypeFor[stdatomic.Uint64](),
		reflect.TypeFor[atomic.Value]():        reflect.TypeFor[stdatomic.Value](),
		reflect.TypeFor[atomic.Pointer[int]](): reflect.TypeFor[stdatomic.Pointer[int]](),
	} {
		if ours.Size() != standard.Size() || ours.Align() != standard.Align() ||
			reflect.PointerTo(ours).NumMethod() != reflect.PointerTo(standard).NumMethod() {
			t.Errorf("%v does not mirror the standard type", ours)
		}
	}
}
