package campaign

import (
	"runtime/metrics"
	"time"
)

// usage is what a case has taken. Unlike time on the clock, it does not grow when the machine is busy or the job
// is suspended.
type usage struct {
	// CPU leaves out time in the kernel, which grows on a machine that is short of memory.
	CPU time.Duration
	// Blocked is for how long no goroutine was able to run.
	Blocked time.Duration
	// Memory is the peak of the heap and the stacks, in bytes.
	Memory uint64
}

func (u *usage) add(more usage) {
	u.CPU += more.CPU
	u.Blocked += more.Blocked
	u.Memory = max(u.Memory, more.Memory)
}

const usageInterval = 25 * time.Millisecond

// watchUsage reports, for ever, what this process has taken since the report before.
// A ticker drops the ticks that a starved or suspended process misses, so that time counts for nothing.
func watchUsage(report func(usage)) {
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
		used := usage{CPU: now - before, Memory: samples[2].Value.Uint64() + samples[3].Value.Uint64()}
		before = now
		onlyThisRuns := samples[0].Value.Uint64()+samples[1].Value.Uint64() <= 1
		if onlyThisRuns {
			used.Blocked = max(0, usageInterval-used.CPU)
		}
		report(used)
	}
}
