// Whose code an operation is done for.

package runtime

import (
	"internal/abi"
	"internal/bytealg"
	"internal/goarch"
	"internal/lockstep/gotest/handover"
	"internal/lockstep/opcode"
	"internal/stringslite"
	"unsafe"
)

// A lockstepPlace describes one return address. Inlining may put several functions there.
type lockstepPlace struct {
	pc uintptr
	// innermost is the first function's role, and direct that of the first outside the runtime and sync/atomic.
	innermost, direct handover.Role
	// role is that of the first function that is no conduit, and outerRole of the first that is not Lasting either.
	role, outerRole handover.Role
}

var (
	lockstepPackages []handover.Package
	lockstepPlaces   [1 << 13]lockstepPlace
)

// LockstepSetRoles must come before the first run.
func LockstepSetRoles(packages []handover.Package) { lockstepPackages = packages }

// LockstepRoleOf gives the role of a function by its full name.
func LockstepRoleOf(function string) handover.Role {
	// Package reflect also calls functions for its callers.
	for _, calls := range [...]string{"Value.call", "Value.Call", "callMethod", "methodValueCall"} {
		if name, ok := stringslite.CutPrefix(function, "reflect."); ok && stringslite.HasPrefix(name, calls) {
			return handover.Conduit
		}
	}
	path, _, _ := stringslite.Cut(function, "[")
	name := bytealg.LastIndexByteString(path, '/') + 1
	if dot := bytealg.IndexByteString(path[name:], '.'); dot >= 0 {
		path = path[:name+dot]
	}
	for _, each := range lockstepPackages {
		if each.Path == path {
			return each.Role
		}
	}
	return handover.User
}

func lockstepSlotOf(pc uintptr) uintptr { return (pc ^ pc>>13) % uintptr(len(lockstepPlaces)) }

// lockstepInnermost gives the role of the function that a return address is in.
func lockstepInnermost(pc uintptr) handover.Role {
	place := &lockstepPlaces[lockstepSlotOf(pc)]
	if place.pc != pc {
		place.describe(pc)
	}
	return place.innermost
}

//go:noinline
func (place *lockstepPlace) describe(pc uintptr) {
	*place = lockstepPlace{pc, handover.Runtime, handover.Runtime, handover.Conduit, handover.Conduit}
	function := findfunc(pc)
	if !function.valid() {
		return
	}
	first := true
	for inlined, frame := newInlineUnwinder(function, pc-1); frame.valid(); frame = inlined.next(frame) {
		source := inlined.srcFunc(frame)
		if source.funcID == abi.FuncIDWrapper {
			continue
		}
		role := LockstepRoleOf(source.name())
		if first {
			place.innermost, first = role, false
		}
		if place.direct == handover.Runtime {
			place.direct = role
		}
		if place.role >= handover.Conduit {
			place.role = role
		}
		if place.outerRole >= handover.Lasting {
			place.outerRole = role
		}
	}
}

// lockstepCaller finds the role of the code that calls for an operation, and where that is. direct is
// the role of the first function outside the runtime and sync/atomic.
//
//go:noinline
func lockstepCaller(kind opcode.Kind) (role handover.Role, site uintptr, direct handover.Role) {
	direct = handover.Runtime
	stack := &getg().stack
	// The chain of frame pointers ends with the stack, or at C's frames in a callback.
	for frame := getfp(); stack.lo <= frame && frame < stack.hi; {
		pc := *(*uintptr)(unsafe.Pointer(frame + goarch.PtrSize))
		place := &lockstepPlaces[lockstepSlotOf(pc)]
		if place.pc != pc {
			fromTop := stack.hi - frame // the call may move the stack
			place.describe(pc)
			frame = stack.hi - fromTop
		}
		if direct == handover.Runtime {
			direct = place.direct
		}
		// Packages reflect and time are Lasting, but the channels and timers that they work on are their callers'.
		passedOn := direct == handover.Lasting && !lockstepIsAtomic(kind)
		if passedOn && place.outerRole < handover.Lasting {
			return place.outerRole, pc - firstmoduledata.text, direct
		}
		if !passedOn && place.role < handover.Conduit {
			return place.role, pc - firstmoduledata.text, direct
		}
		frame = *(*uintptr)(unsafe.Pointer(frame))
	}
	// As after "go cancel()", the goroutine has only conduits on its stack.
	if started := getg().gopc; started != 0 && lockstepInnermost(started) == handover.User {
		return handover.User, started - firstmoduledata.text, direct
	}
	return handover.Library, 0, direct
}

func lockstepIsAtomic(kind opcode.Kind) bool {
	return opcode.Load <= kind && kind <= opcode.CompareAndSwap
}
