// What a program prints, and which of its statements it has run.

package runtime

// lockstepOutputBytes of the program's output are kept, at least.
const lockstepOutputBytes = 8 << 10

// lockstepPrinted has what a traced run has printed since the last event. It is fixed, since println cannot allocate.
var lockstepPrinted struct {
	bytes [1 << 20]byte
	used  int
}

// LockstepPrint takes what the program writes to its standard output and error.
func LockstepPrint(text []byte) {
	lockstepTracePrint(text)
	text = text[max(0, len(text)-lockstepOutputBytes):]
	if excess := len(lockstep.output) - lockstepOutputBytes; excess > lockstepOutputBytes {
		lockstep.output = lockstep.output[:copy(lockstep.output, lockstep.output[excess:])]
	}
	lockstep.output = append(lockstep.output, text...)
}

// LockstepOutput is the end of what the program has printed.
func LockstepOutput() string { return string(lockstep.output) }

func lockstepTracePrint(text []byte) {
	if lockstep.setup.Tracing {
		lockstepPrinted.used += copy(lockstepPrinted.bytes[lockstepPrinted.used:], text)
	}
}

func lockstepTakePrinted() string {
	used := lockstepPrinted.used
	lockstepPrinted.used = 0
	return string(lockstepPrinted.bytes[:used])
}

// lockstepCovered lasts as long as the process.
var lockstepCovered []bool

// LockstepCover is called at the start of each block of a package whose coverage is measured.
//
//go:noinline
func LockstepCover(block int) {
	for len(lockstepCovered) <= block {
		lockstepCovered = append(lockstepCovered, false)
	}
	if !lockstepCovered[block] {
		lockstepCovered[block] = true
		lockstep.event.Covered = append(lockstep.event.Covered, block)
	}
}
