package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/properties/sim"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// sleepsForAWorker takes a sleep for a wait.
func sleepsForAWorker(sleep time.Duration) func(*sim.T) {
	return func(t *sim.T) {
		var done atomic.Bool
		seam.Go("worker", func() { done.Store(true) })
		seam.Sleep(sleep)
		if !done.Load() {
			t.Fatalf("the worker is not done")
		}
	}
}

func TestADelayLetsATimerBeatAThread(t *testing.T) {
	for _, each := range []struct {
		config sim.Config
		sleep  time.Duration
		want   string
	}{
		{sim.Config{}, 10 * time.Microsecond, "HELD"},
		{sim.Config{MaxDelay: time.Millisecond}, 10 * time.Microsecond, "needs worker to be 10 µs late"},
		{sim.Config{MaxDelay: time.Millisecond}, time.Millisecond + 1, "HELD"},
		{sim.Config{MaxDelay: -1}, 1, "may not be negative"},
		{sim.Config{MaxDelay: 1, Exhaustive: true}, 1, "does not go with Config.Exhaustive"},
	} {
		each.config.Seed = 1
		if report := sim.Run(each.config, sleepsForAWorker(each.sleep)).Report; !strings.Contains(report, each.want) {
			t.Errorf("%+v: want %q, got %s", each.config, each.want, report)
		}
	}
}
