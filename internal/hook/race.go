//go:build race

package hook

import (
	"runtime"
	"unsafe"
)

// RaceEnabled says whether the race detector is compiled in.
const RaceEnabled = true

// Acquire orders the caller after every Release of address, for the race detector.
func Acquire(address unsafe.Pointer) { runtime.RaceAcquire(address) }

// Release orders the caller before every later Acquire of address.
func Release(address unsafe.Pointer) { runtime.RaceReleaseMerge(address) }

// HideSynchronization keeps the caller's synchronization from the race detector
// until ShowSynchronization. Its memory accesses are still seen.
func HideSynchronization() { runtime.RaceDisable() }

// ShowSynchronization undoes HideSynchronization.
func ShowSynchronization() { runtime.RaceEnable() }

// Races counts the races that this process has reported.
func Races() int { return runtime.RaceErrors() }
