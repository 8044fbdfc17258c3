// When files were changed, by the run's clock. They are kept here, where the race detector does not look.

package runtime

import "unsafe"

type lockstepStamp struct {
	name uintptr // its hash
	time int64
}

func lockstepFindStamp(name string) *lockstepStamp {
	hash := strhash(noescape(unsafe.Pointer(&name)), 0)
	for i := len(lockstep.stamps) - 1; i >= 0; i-- {
		if lockstep.stamps[i].name == hash {
			return &lockstep.stamps[i]
		}
	}
	return nil
}

// LockstepStamp notes that a file was changed at a time of LockstepNow.
func LockstepStamp(name string, time int64) {
	lockstep.lastStamp = max(lockstep.lastStamp, time)
	if known := lockstepFindStamp(name); known != nil {
		known.time = time
		return
	}
	lockstep.stamps = append(lockstep.stamps, lockstepStamp{strhash(noescape(unsafe.Pointer(&name)), 0), time})
}

// LockstepHasStamp reports whether the run has changed a file under that name.
func LockstepHasStamp(name string) bool { return lockstepFindStamp(name) != nil }

// LockstepStampOf takes a file that was changed under another name for the last that was changed.
func LockstepStampOf(name string) int64 {
	if known := lockstepFindStamp(name); known != nil {
		return known.time
	}
	return max(lockstep.lastStamp, lockstepEpoch)
}

// LockstepIsRecent reports whether a real time of day lies in this process's life. The system stamps files coarsely.
func LockstepIsRecent(wall int64) bool {
	const coarseness = 50e6
	seconds, nanoseconds, monotonic := time_now()
	age := seconds*1e9 + int64(nanoseconds) - wall
	return -coarseness <= age && age <= monotonic-runtimeInitTime+coarseness
}

// LockstepWall turns a time of LockstepNow into the run's time of day.
func LockstepWall(monotonic int64) int64 {
	return lockstepFirstDay + lockstep.wallOffset + monotonic - lockstepEpoch
}
