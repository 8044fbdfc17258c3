//go:build unix

package engine_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

func processorTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkIdle reports the share of a processor that the process uses while a run has no tasks.
func BenchmarkIdle(b *testing.B) {
	mustRun(b, newEngine(b, engine.Config{}), func(run *engine.Run) error {
		if err := submitAll(graph.Task{Kernel: nothing})(run); err != nil {
			return err
		}
		before := processorTime(b)
		for b.Loop() {
			time.Sleep(250 * time.Millisecond)
		}
		b.ReportMetric(100*float64(processorTime(b)-before)/float64(b.Elapsed()), "cpu-%")
		return nil
	})
}
