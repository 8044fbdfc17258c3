//go:build !race

package hook

import "unsafe"

// RaceEnabled says whether the race detector is compiled in.
const RaceEnabled = false

// Acquire does nothing without the race detector.
func Acquire(unsafe.Pointer) {}

// Release does nothing without the race detector.
func Release(unsafe.Pointer) {}

// HideSynchronization does nothing without the race detector.
func HideSynchronization() {}

// ShowSynchronization does nothing without the race detector.
func ShowSynchronization() {}

// Races is zero without the race detector.
func Races() int { return 0 }
