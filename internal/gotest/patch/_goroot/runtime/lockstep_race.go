//go:build race

package runtime

import "unsafe"

func lockstepRaces() int {
	var count uint64
	racecall(&__tsan_report_count, uintptr(unsafe.Pointer(&count)), 0, 0, 0)
	return int(count)
}

// lockstepRaceHeed undoes RaceDisable, which a goroutine may have been waiting under.
func lockstepRaceHeed() {
	for getg().raceignore > 0 {
		RaceEnable()
	}
}

// lockstepRaceAcquireRun orders all that the run's goroutines and timers did before what the driver does next.
func lockstepRaceAcquireRun() {
	mp := acquirem()
	if timers := mp.p.ptr().timers.raceCtx; timers != 0 {
		racecall(&__tsan_release_merge, timers, uintptr(unsafe.Pointer(&lockstep.ended)), 0, 0)
	}
	releasem(mp)
	raceacquire(unsafe.Pointer(&lockstep.ended))
}
