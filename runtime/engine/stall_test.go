package engine_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

// These tests run on synctest's clock, so their times are exact on any machine.
const stallLimit = time.Second

func sleeping(duration time.Duration) graph.Kernel {
	return func(*graph.Call) error {
		time.Sleep(duration)
		return nil
	}
}

// With one worker, each core's first block has finished long before its second begins,
// and only then does the scheduler see it.
func TestKernelsShorterThanTheLimitNeverStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEngine(t, engine.Config{Clusters: 4, Schedulers: 1, Workers: 1, Spins: engine.None, Stall: stallLimit})
		mustRun(t, e, submitAll(graph.Task{Shape: cores.AIC, Blocks: 8, Kernel: sleeping(stallLimit * 9 / 10)}))
	})
}

func TestRunLeavesAStuckKernelAfterTwiceTheLimit(t *testing.T) {
	stuck := graph.Task{Shape: cores.AIC, Kernel: sleeping(time.Hour)}
	obedient := graph.Task{Shape: cores.AIV, Blocks: 4, Kernel: func(call *graph.Call) error {
		<-call.Context.Done()
		return nil
	}}
	synctest.Test(t, func(t *testing.T) {
		e := newEngine(t, engine.Config{Clusters: 1, Schedulers: 1, Workers: 3, Spins: engine.None, Stall: stallLimit})
		began := time.Now()
		err := e.Run(context.Background(), submitAll(stuck, obedient))
		took := time.Since(began)
		if !errors.Is(err, engine.ErrStalled) || took < 2*stallLimit || took > 2*stallLimit+stallLimit/4 {
			t.Errorf("got %v after %v", err, took)
		}
		e.Wait()
	})
}

func TestALateCancellationLeavesTheEngineFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEngine(t, engine.Config{Clusters: 1, Schedulers: 1, Spins: engine.None, Stall: stallLimit})
		for range 50 {
			ctx, cancel := context.WithCancel(context.Background())
			err := e.Run(ctx, func(run *engine.Run) error {
				_, err := run.Submit(graph.Task{Shape: cores.AIC, Kernel: sleeping(3 * stallLimit)})
				time.Sleep(4 * stallLimit) // until the watchdog has given up, and the kernel has returned after all
				cancel()
				return err
			})
			if !errors.Is(err, engine.ErrStalled) {
				t.Fatalf("got %v, want a stall", err)
			}
		}
	})
}
