// What a thread tells the driver besides its steps: how the run ends, and what is outside control.

package runtime

import (
	"internal/lockstep/gotest/handover"
	"internal/lockstep/opcode"
)

const (
	// lockstepProcessors is what a program takes NumCPU for, so that a case replays on any machine.
	lockstepProcessors = 4
	// lockstepPatientCollections in a run with finalizers are taken for a wait for one.
	lockstepPatientCollections = 20
)

// LockstepTell hands over with a text. It does not return if the reason ends the run.
//
//go:yeswritebarrierrec
func LockstepTell(reason handover.Reason, text, place string) {
	if !lockstepCanSwitch() {
		return
	}
	lockstep.testing = lockstep.testing || reason == handover.TestBegan
	// The race detector sees no access in this package, so it will not hold these copies against the driver.
	lockstep.event.Text, lockstep.event.Place = lockstepClone(text), lockstepClone(place)
	lockstepHandOver(reason)
}

// LockstepAsk is LockstepTell for a reason that has details, or an answer.
//
//go:yeswritebarrierrec
func LockstepAsk(reason handover.Reason, text string, detail handover.Draw) int64 {
	if !lockstepCanSwitch() {
		return 0
	}
	switch reason {
	case handover.Mutes, handover.Unmutes:
		thread := &lockstep.threads[lockstep.current]
		thread.muted, thread.bornMuted = reason == handover.Mutes, false
	case handover.Calls:
		for i := range lockstep.threads {
			if thread := &lockstep.threads[i]; thread.bornMuted {
				thread.muted, thread.bornMuted = false, false
			}
		}
	}
	lockstep.event.Draw = detail
	LockstepTell(reason, text, "")
	return lockstep.answer
}

func lockstepClone(text string) string {
	return string(append([]byte(nil), text...))
}

// LockstepEscape ends a run that is about to do something outside control. what completes "the test ...".
func LockstepEscape(what string) { LockstepTell(handover.Escaped, what, "") }

// LockstepDoubt says why a later failure may not be the program's fault. what completes "the test ...".
func LockstepDoubt(what string) { LockstepTell(handover.Doubted, what, "") }

// LockstepPanics ends a run with a panic that nothing will recover from.
func LockstepPanics(value any) {
	if !lockstepCanSwitch() {
		return
	}
	switch described := value.(type) {
	case error:
		value = described.Error()
	case stringer:
		value = described.String()
	}
	gp, buffer := getg(), make([]byte, 0, lockstepOutputBytes)
	gp.writebuf = buffer
	printpanicval(value)
	buffer, gp.writebuf = gp.writebuf, nil
	LockstepTell(handover.Panicked, string(buffer), "")
}

// lockstepExitProgram first gives other goroutines the chance that they have in a real process.
func lockstepExitProgram(status int) {
	if !lockstepCanSwitch() {
		return
	}
	lockstepPause(handover.Exit)
	lockstep.event.Number = int64(status)
	lockstepHandOver(handover.Exited)
}

// lockstepDropsFinalizer reports whether to ignore a finalizer or a cleanup, which would run outside the schedule.
func lockstepDropsFinalizer() bool {
	if !lockstepCanSwitch() {
		return false
	}
	role, _, direct := lockstepCaller(opcode.Load)
	// Files and sockets have finalizers that tests do not wait for.
	lockstep.finalizers = lockstep.finalizers || direct < handover.Quiet
	return role != handover.Lasting
}

func lockstepMakesWeak() {
	if lockstepCanSwitch() {
		role, _, _ := lockstepCaller(opcode.Write)
		lockstep.weak = lockstep.weak || role == handover.User
	}
}

// lockstepCollects comes before a collection that the program asked for.
func lockstepCollects() {
	if !lockstep.setup.Footprints { // in which an object must keep its number
		lockstep.objects.forget()
	}
	for i := range lockstep.threads {
		if thread := &lockstep.threads[i]; thread.g == 0 || thread.g.ptr().lockstepWaiter == 0 {
			thread.address = nil
		}
	}
	if lockstep.weak && lockstep.keys.used > 0 {
		LockstepDoubt("calls runtime.GC after weak.Make, while lockstep keeps alive each pointer that was a map's key,")
	}
	if !lockstep.finalizers {
		return
	}
	const what = "calls runtime.GC after setting a finalizer or a cleanup"
	lockstep.collections++
	if lockstep.collections == lockstepPatientCollections {
		LockstepEscape(what)
	}
	LockstepDoubt(what)
}

// lockstepCallsC lets the call go ahead. If it blocks, the executor's watchdog ends the run.
func lockstepCallsC() {
	if lockstep.calledC || !iscgo || !lockstepCanSwitch() {
		return
	}
	if _, _, direct := lockstepCaller(opcode.Load); direct == handover.User {
		lockstep.calledC = true
		LockstepTell(handover.CalledC, "calls C", "")
	}
}

func lockstepSetProcessors(count int) int {
	before := lockstep.processors
	if count > 0 {
		lockstep.processors = count
	}
	return before
}
