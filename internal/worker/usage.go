package worker

import (
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Usage is what a case has taken. Unlike time on the clock, it does not grow when the machine is busy or the job
// is suspended.
type Usage struct {
	// CPU leaves out time in the kernel, which grows on a machine that is short of memory.
	CPU time.Duration
	// Blocked is for how long no goroutine was able to run.
	Blocked time.Duration
	// Memory is the peak of the heap and the stacks, in bytes.
	Memory uint64
}

func (u *Usage) add(more Usage) {
	u.CPU += more.CPU
	u.Blocked += more.Blocked
	u.Memory = max(u.Memory, more.Memory)
}

// Outlasts reports whether a case has computed, or been blocked, for longer than allowed.
func (u Usage) Outlasts(allowed Usage) bool {
	return u.CPU >= allowed.CPU || u.Blocked >= allowed.Blocked
}

// memoryCeiling is where a worker is stopped, so that a case that allocates without end does not take the machine.
const memoryCeiling = 2 << 30

const usageInterval = 25 * time.Millisecond

// reportUsage reports, for ever, what this process has taken since the tick before, if wanted.
// A ticker drops the ticks that a starved or suspended process misses, so that time counts for nothing.
func reportUsage(wanted *atomic.Bool) {
	samples := []metrics.Sample{
		{Name: "/sched/goroutines/runnable:goroutines"},
		{Name: "/sched/goroutines/running:goroutines"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
	}
	before := userCPUTime()
	for range time.Tick(usageInterval) {
		metrics.Read(samples)
		now := userCPUTime()
		used := Usage{CPU: now - before, Memory: samples[2].Value.Uint64() + samples[3].Value.Uint64()}
		before = now
		onlyThisRuns := samples[0].Value.Uint64()+samples[1].Value.Uint64() <= 1
		if onlyThisRuns {
			used.Blocked = max(0, usageInterval-used.CPU)
		}
		if wanted.Load() {
			send(&Reply{Usage: &used})
		}
	}
}

// MemoryMiB is what the Go runtime holds from the system.
func MemoryMiB() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return (samples[0].Value.Uint64() - samples[1].Value.Uint64()) >> 20
}
