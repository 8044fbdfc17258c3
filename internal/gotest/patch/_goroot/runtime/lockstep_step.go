// The operations at which another thread may get its turn.

package runtime

import (
	"internal/lockstep/gotest/handover"
	"internal/lockstep/opcode"
	"unsafe"
)

const (
	// lockstepBusyAfter operations that are no steps, a thread hands over anyway, since it may be waiting for
	// another, or for the clock.
	lockstepBusyAfter = 1000
	// lockstepMostObjects bounds what the numbering of objects keeps alive.
	lockstepMostObjects = 1 << 16
	// lockstepRareVisits of a site are Rare.
	lockstepRareVisits = 8
)

// LockstepBefore comes before an operation on the object at address. If it reports that the
// operation is a step, and the operation changes something, LockstepAfter should follow.
//
//go:nosplit
func LockstepBefore(kind opcode.Kind, address unsafe.Pointer) bool {
	return getg().lockstep && lockstepOperation(kind, address, "", false)
}

// LockstepBeforeOn is LockstepBefore for an object that explanations call by noun.
func LockstepBeforeOn(kind opcode.Kind, address unsafe.Pointer, noun string) bool {
	return getg().lockstep && lockstepOperation(kind, address, noun, false)
}

//go:noinline
//go:yeswritebarrierrec
func lockstepOperation(kind opcode.Kind, address unsafe.Pointer, noun string, several bool) bool {
	if !lockstepCanSwitch() {
		return false
	}
	thread := lockstepArrive(kind, address, noun)
	if thread == nil {
		return false
	}
	thread.several = several
	lockstep.event.Operations++
	switch kind {
	case opcode.Store, opcode.Update, opcode.Send, opcode.Close, opcode.GroupAdd, opcode.Write:
		lockstep.event.Changes++
	}
	if !thread.stepped && kind != opcode.Yield {
		lockstepTouches(lockstep.event.Objects...)
		lockstepUnseen()
		return false
	}
	lockstepStep(thread, lockstepObject(thread.address))
	return true
}

// lockstepArrive notes the operation that the current thread has come to. It returns nil for one
// that must leave no trace.
func lockstepArrive(kind opcode.Kind, address unsafe.Pointer, noun string) *lockstepThread {
	role, site, direct := lockstepCaller(kind)
	if role == handover.Lasting || direct == handover.Primitive && lockstepIsAtomic(kind) {
		return nil
	}
	thread := &lockstep.threads[lockstep.current]
	thread.kind, thread.site, thread.noun, thread.number = kind, site, noun, 0
	thread.several, thread.blocked, thread.address = false, false, nil
	thread.stepped = role == handover.User || role == handover.Library && lockstep.setup.LibrarySteps
	thread.stepped = thread.stepped && !thread.muted
	// No other goroutine can reach what is on this one's stack.
	if stack := getg().stack; stack.lo <= uintptr(address) && uintptr(address) < stack.hi {
		thread.stepped = false
	} else {
		thread.address = noescape(address)
	}
	if lockstep.setup.Footprints {
		lockstepListObjects(thread)
	}
	return thread
}

// LockstepWaitsOn says what the caller is about to block on, where that is no step of its own.
func LockstepWaitsOn(kind opcode.Kind, address unsafe.Pointer, noun string) {
	if lockstepCanSwitch() && lockstepArrive(kind, address, noun) != nil {
		lockstepTouches(lockstep.event.Objects...)
	}
}

// LockstepAfter lets other threads run once a write has taken effect. Without it, code
// that publishes a slot and then fills it would look atomic.
//
//go:yeswritebarrierrec
func LockstepAfter() {
	thread := &lockstep.threads[lockstep.current]
	if thread.kind == opcode.CompareAndSwap {
		lockstep.event.Swapped = true
		lockstep.event.Changes++
	}
	// A thread that had to wait has just been given its turn.
	if lockstep.runnable > 1 && !thread.blocked && !lockstep.setup.Footprints {
		lockstep.event.Operations++
		thread.kind, thread.noun, thread.several = opcode.Resume, "", false
		lockstepStep(thread, 0)
	}
}

// LockstepPause lets other threads run.
func LockstepPause() { lockstepPause("") }

func lockstepPause(noun string) {
	if !lockstepCanSwitch() {
		return
	}
	thread := &lockstep.threads[lockstep.current]
	thread.kind, thread.blocked, thread.site = opcode.Resume, false, 0
	if lockstep.setup.Footprints { // where a step ends must not depend on what other threads are doing
		thread.noun, thread.several, lockstep.event.Objects = noun, false, lockstep.event.Objects[:0]
		lockstepStep(thread, 0)
	}
	LockstepAfter()
}

func lockstepStep(thread *lockstepThread, object int32) {
	lockstep.unseen = 0
	if lockstep.runnable > 1 && lockstepIsRare(thread.site) {
		lockstep.slice, lockstep.event.Rare = 0, true
	}
	reason := handover.Stepping
	if lockstep.slice > 0 && thread.kind != opcode.Yield {
		lockstep.slice--
		if !lockstep.setup.Tracing {
			return
		}
		reason = handover.Passed
	}
	lockstepDescribe(thread, object)
	lockstepHandOver(reason)
}

// lockstepIsRare counts a visit. Those that no other thread could have met do not count.
func lockstepIsRare(site uintptr) bool {
	index := int(lockstep.sites.number(unsafe.Pointer(firstmoduledata.text+site))) - 1
	if index == len(lockstep.visits) {
		lockstep.visits = append(lockstep.visits, 0)
	}
	if lockstep.visits[index] == lockstepRareVisits {
		return false
	}
	lockstep.visits[index]++
	return true
}

// LockstepSplit says how many of the bytes that a read could return it does return.
func LockstepSplit(count int) int {
	if !lockstepCanSwitch() || !lockstep.setup.SplitReads || count < 2 {
		return count
	}
	lockstep.event.Number = int64(count)
	lockstepHandOver(handover.Splits)
	return int(lockstep.answer)
}

func lockstepDescribe(thread *lockstepThread, object int32) {
	event := &lockstep.event
	event.Kind, event.Object, event.Site, event.Several = thread.kind, object, thread.site, thread.several
	event.Text, event.Number = thread.noun, thread.number
	// A socket is closed too, and has a noun.
	onChannel := opcode.Send <= thread.kind && thread.kind <= opcode.Close && thread.noun == ""
	if lockstep.setup.Tracing && onChannel {
		event.Text = lockstepChannelName((*hchan)(thread.address), "")
	}
}

func lockstepUnseen() {
	lockstep.unseen++
	if lockstep.unseen >= lockstepBusyAfter {
		lockstep.unseen = 0
		lockstepHandOver(handover.Busy)
	}
}

// lockstepObject numbers objects by first use. It keeps them alive, so that no address stands for two.
func lockstepObject(address unsafe.Pointer) int32 {
	if address == nil {
		return 0
	}
	if lockstep.objects.used >= lockstepMostObjects && !lockstep.setup.Footprints {
		lockstep.objects.forget()
	}
	return lockstep.objects.number(address)
}

// lockstepYields is Gosched, and reports whether that is dealt with. The runtime yields too, for its collector.
//
//go:yeswritebarrierrec
func lockstepYields(caller uintptr) bool {
	return lockstepInnermost(caller) != handover.Runtime && lockstepOperation(opcode.Yield, nil, "", false)
}

// lockstepSpawned follows a go statement. The runtime has some too, for helpers that it starts only once.
func lockstepSpawned() {
	if !lockstep.spawnedThread || !lockstepCanSwitch() {
		return
	}
	_, site, _ := lockstepCaller(opcode.Resume)
	if site != 0 {
		lockstep.threads[len(lockstep.threads)-1].started = firstmoduledata.text + site
	}
	lockstepOperation(opcode.Resume, nil, "", false)
}

func lockstepSleeps(duration int64) {
	if !lockstepCanSwitch() {
		return
	}
	if duration <= 0 {
		lockstepOperation(opcode.Resume, nil, "", false)
	} else if thread := lockstepArrive(opcode.Sleep, nil, ""); thread != nil {
		thread.number = duration
	}
}
