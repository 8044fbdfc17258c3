// What each step touches, for an exhaustive search that runs only one order of independent steps.

package runtime

import (
	"internal/lockstep/gotest/handover"
	"internal/lockstep/opcode"
	"unsafe"
)

// lockstepWorld stands for all system calls, sockets, timers, the clock and random numbers. An operation
// on one of those may change another, so they count as one object.
func lockstepWorld() int32 { return lockstep.objects.number(unsafe.Pointer(&lockstep.pipes)) }

// lockstepListObjects sets Event.Objects to those of the operation that a thread has come to.
func lockstepListObjects(thread *lockstepThread) {
	objects := lockstep.event.Objects[:0]
	if thread.address != nil {
		objects = append(objects, lockstep.objects.number(thread.address))
	}
	switch thread.kind {
	case opcode.Load:
		for i := range objects {
			objects[i] = -objects[i]
		}
	case opcode.Select:
		objects = append(objects[:0], lockstep.selected...)
		lockstep.selected = lockstep.selected[:0]
	case opcode.Receive:
		switch channel := (*hchan)(thread.address); {
		case channel == nil:
		case channel.timer != nil:
			objects = append(objects, lockstepWorld())
		case lockstepIsSpent(channel):
			objects[0] = -objects[0]
		}
	}
	switch thread.noun {
	case "", "sync.Once", "sync.Map", "the length of channel":
	default:
		if thread.kind != opcode.Select { // whose noun only names its channels
			objects = append(objects, lockstepWorld())
		}
	}
	lockstep.event.Objects = objects
}

// lockstepIsSpent is true of a channel that no receive can change any more.
func lockstepIsSpent(c *hchan) bool { return c.closed != 0 && c.qcount == 0 }

// lockstepListCases comes before a select arrives. That only reads its channels, until it takes a case or waits.
func lockstepListCases(cases []scase) {
	lockstep.selected = lockstep.selected[:0]
	for _, each := range cases {
		if each.c == nil {
			continue
		}
		lockstep.selected = append(lockstep.selected, -lockstep.objects.number(unsafe.Pointer(each.c)))
		if each.c.timer != nil {
			lockstep.selected = append(lockstep.selected, lockstepWorld())
		}
	}
}

// lockstepTookCase follows a select that has not had to wait.
func lockstepTookCase(c *hchan, received bool) {
	if received || !lockstepIsSpent(c) {
		lockstepTouches(lockstep.objects.number(unsafe.Pointer(c)))
	}
}

// lockstepOrdersReadings lets the user's code see either of two readings of the clock come first.
func lockstepOrdersReadings() {
	if role, _, _ := lockstepCaller(opcode.Sleep); role == handover.User {
		lockstepTouches(lockstepWorld())
	}
}

// LockstepUsesPool leaves out the standard library's pools. They have only spare buffers, and everything uses them.
func LockstepUsesPool(pool unsafe.Pointer, caller uintptr) {
	if lockstep.setup.Footprints && lockstepCanSwitch() && lockstepInnermost(caller) == handover.User {
		lockstepTouches(lockstep.objects.number(pool))
	}
}

// lockstepTouches is for an operation that is no step, and so is part of the step before.
func lockstepTouches(objects ...int32) {
	lockstep.event.Touched = append(lockstep.event.Touched, objects...)
}
