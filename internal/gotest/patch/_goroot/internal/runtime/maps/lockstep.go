package maps

import (
	"internal/abi"
	"unsafe"
)

// The runtime provides these.

//go:linkname lockstepHash
func lockstepHash(of *abi.MapType, key unsafe.Pointer, seed uintptr) uintptr

//go:linkname lockstepSeed
func lockstepSeed() uint64
