// Everything random in a run comes from its seed, and nothing from an address.

package runtime

import (
	"internal/abi"
	"internal/lockstep/gotest/handover"
	"internal/lockstep/opcode"
	"unsafe"
)

// The streams are apart so that what one is asked for cannot shift another.
const (
	lockstepProgramStream = iota
	// lockstepLastingStream serves lazy set-up, which happens in the first run only.
	lockstepLastingStream
	// lockstepNameStream serves package os, which draws again if a temporary name is taken.
	lockstepNameStream
	lockstepTimerStream
	lockstepStreams
)

// lockstepMix is the finalizer of SplitMix64.
func lockstepMix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func lockstepDraw(stream int) uint64 {
	lockstep.random[stream] += 0x9e3779b97f4a7c15
	return lockstepMix(lockstep.random[stream])
}

func lockstepSeed(seed uint64) {
	for stream := range lockstep.random {
		lockstep.random[stream] = lockstepMix(seed*lockstepStreams + uint64(stream) + 1)
	}
	lockstep.mapSeed = lockstepDraw(lockstepProgramStream)
	lockstep.wallOffset = int64(lockstepMix(seed) % (24 * 3600 * 1e9))
}

//go:yeswritebarrierrec
func lockstepRandom() uint64 {
	if !lockstepCanSwitch() {
		return lockstepDraw(lockstepLastingStream)
	}
	role, _, _ := lockstepCaller(opcode.Load)
	if role == handover.Lasting {
		return lockstepDraw(lockstepLastingStream)
	}
	lockstepUsesSeed(role)
	if lockstep.setup.Footprints {
		lockstepTouches(lockstepWorld())
	}
	return lockstepDraw(lockstepProgramStream)
}

// lockstepIsProgram reports whether a thread calls from outside the runtime. It is asked where a stack cannot
// grow, so it goes by the linker's order: the runtime's Go code, its assembly, and then all that depend on it.
//
//go:nosplit
func lockstepIsProgram(pc uintptr) bool { return getg().lockstep && pc > abi.FuncPCABI0(goexit) }

// LockstepRandomName is for temporary files.
func LockstepRandomName() uint64 { return lockstepDraw(lockstepNameStream) }

// LockstepFill takes the place of the system's source of random bytes.
func LockstepFill(bytes []byte) {
	lockstep.event.Random = true
	for i := range bytes {
		bytes[i] = byte(lockstepDraw(lockstepProgramStream))
	}
}

//go:linkname lockstepMapSeed internal/runtime/maps.lockstepSeed
func lockstepMapSeed() uint64 {
	if getg().lockstep {
		return lockstep.mapSeed
	}
	return rand()
}

// LockstepOwnsMap reports whether a sync.Map that is being set up ends with the run, and so can use LockstepHash.
func LockstepOwnsMap() bool {
	if !lockstepCanSwitch() {
		return false
	}
	role, _, _ := lockstepCaller(opcode.Load)
	return role != handover.Lasting
}

// LockstepHash hashes a pointer by the order in which the run first used it as a key.
func LockstepHash(of *abi.MapType, key unsafe.Pointer, seed uintptr) uintptr {
	if !of.Key.Pointers() || of.Key.Kind() == abi.String {
		return of.Hasher(key, seed)
	}
	return lockstepHashValue(of.Key, key, seed)
}

//go:linkname lockstepMapHash internal/runtime/maps.lockstepHash
func lockstepMapHash(of *abi.MapType, key unsafe.Pointer, seed uintptr) uintptr {
	return LockstepHash(of, key, seed)
}

func lockstepHashValue(of *abi.Type, value unsafe.Pointer, seed uintptr) uintptr {
	if !of.Pointers() {
		return typehash(of, value, seed)
	}
	switch of.Kind() {
	case abi.Pointer, abi.Chan, abi.UnsafePointer:
		return uintptr(lockstepMix(uint64(seed) ^ lockstepMix(lockstepIdentity(*(*unsafe.Pointer)(value)))))
	case abi.Interface:
		held := (*eface)(value)
		dynamic := held._type
		if dynamic != nil && len(of.InterfaceType().Methods) > 0 {
			dynamic = (*iface)(value).tab.Type
		}
		switch {
		case dynamic == nil || dynamic.Equal == nil: // typehash has the right panic
		case dynamic.IsDirectIface():
			return lockstepHashValue(dynamic, unsafe.Pointer(&held.data), seed)
		default:
			return lockstepHashValue(dynamic, held.data, seed)
		}
	case abi.Array:
		array := of.ArrayType()
		for i := range array.Len {
			seed = lockstepHashValue(array.Elem, add(value, i*array.Elem.Size_), seed)
		}
		return seed
	case abi.Struct:
		for _, field := range of.StructType().Fields {
			if !field.Name.IsBlank() {
				seed = lockstepHashValue(field.Typ, add(value, field.Offset), seed)
			}
		}
		return seed
	}
	return typehash(of, value, seed)
}

// lockstepIdentity stands for a pointer, in a way that is the same in every process.
func lockstepIdentity(pointer unsafe.Pointer) uint64 {
	gp, address := getg(), uintptr(pointer)
	switch {
	case firstmoduledata.text <= address && address < firstmoduledata.end:
		return uint64(address-firstmoduledata.text) << 32
	case pointer == nil || gp.stack.lo <= address && address < gp.stack.hi: // no stored key is on a stack
		return 0
	case !lockstepCanSwitch():
		return uint64(address)
	}
	return uint64(lockstep.keys.number(noescape(pointer)))
}
