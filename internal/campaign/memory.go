package campaign

import "slices"

// MemorySample is what the Go runtime held from the system, some seconds into the latest run.
type MemorySample struct {
	Seconds       int    `json:"seconds"`
	SupervisorMiB uint64 `json:"supervisor_mib"`
	// WorkerMiB is the most that any worker held since the sample before.
	WorkerMiB uint64 `json:"worker_mib"`
}

// appendSample keeps a bounded history of the whole run, by joining the two samples that are closest in time.
func appendSample(history []MemorySample, sample MemorySample) []MemorySample {
	const kept = 24
	history = append(history, sample)
	if len(history) <= kept {
		return history
	}
	span := func(index int) int { return history[index+1].Seconds - history[index-1].Seconds }
	closest := 1
	for index := 2; index < kept; index++ {
		if span(index) < span(closest) {
			closest = index
		}
	}
	dropped, next := history[closest], &history[closest+1]
	next.SupervisorMiB = max(next.SupervisorMiB, dropped.SupervisorMiB)
	next.WorkerMiB = max(next.WorkerMiB, dropped.WorkerMiB)
	return slices.Delete(history, closest, closest+1)
}
